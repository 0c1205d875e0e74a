import { InvalidValue } from './input.ts';

const PIECE = /\s+|'[^']*'|"(?:[^"\\]|\\[^])*"|\\\r\n|\\[^]?|[^\s'"\\]+/y;
const SPECIAL_TO_A_SHELL = /[\s'"\\$`;&|<>()[\]{}*?!#~]/;
const NETWORK_PATH = /^\\\\[\w.-]+\\[^\\]/;

/**
 * Splits text as a POSIX shell would, and expands nothing. Two departures let Windows paths through:
 * a backslash stays unless it escapes something special to a shell, and `\\server\share` keeps both of its own.
 */
export function splitArguments(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (let position = 0; position < text.length; position = PIECE.lastIndex) {
    PIECE.lastIndex = position;
    const piece = PIECE.exec(text)?.[0];
    // The text is not quoted back, because it may hold a secret.
    if (!piece) throw new InvalidValue(`has a quote at character ${position + 1} that is never closed.`);
    if (/^\s/.test(piece)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (!/^\\\r?\n/.test(piece)) {
      const mayStartPath = !word || word.endsWith('=');
      word =
        (word ?? '') + unquote(piece, (at) => mayStartPath && NETWORK_PATH.test(text.slice(position + at)));
    }
  }
  return word === undefined ? words : [...words, word];
}

function unquote(piece: string, networkPathAt: (offset: number) => boolean): string {
  if (piece.startsWith("'")) return piece.slice(1, -1);
  if (piece.startsWith('"')) {
    return piece.slice(1, -1).replace(/\\(\r?\n|["$`\\])/g, (pair, escaped: string, offset: number) => {
      if (escaped.endsWith('\n')) return '';
      return offset === 0 && networkPathAt(1) ? pair : escaped;
    });
  }
  const escapes = piece.startsWith('\\') && SPECIAL_TO_A_SHELL.test(piece.slice(1)) && !networkPathAt(0);
  return escapes ? piece.slice(1) : piece;
}

/** The inverse of `splitArguments`, in a form that Terraform's reader of TF_CLI_ARGS also understands. */
export function joinArguments(words: string[]): string {
  return words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(' ');
}
