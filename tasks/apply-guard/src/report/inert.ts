import { stripVTControlCharacters } from 'node:util';

// The runners compare text by culture, which skips these characters, so they could hide a command's marker.
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Default_Ignorable_Code_Point}\p{Cf}]/gu;

/** Removes colours and invisible characters, and leaves `\n` as the only line break. */
export function visible(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+$/, '')
    .replace(/\r\n?|[\u0085\u2028\u2029]/g, '\n')
    .replace(INVISIBLE, '');
}

/**
 * Breaks the markers of both hosts' log commands in visible text. That is done on every host, because the CLI
 * runs inside pipelines too.
 */
export function inert(text: string): string {
  return text.replace(/##(?=(vso)?\[)/gi, '## ').replace(/^([^\S\n]*):(?=:)/gm, '$1: ');
}
