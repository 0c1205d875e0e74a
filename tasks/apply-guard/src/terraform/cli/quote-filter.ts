import { tryParseJson } from '../../json.ts';
import { visible } from '../../report/inert.ts';
import { mayBeQuoted, rangeInText } from './diagnostic.ts';
import { parseEvent } from './events.ts';

/** Takes the lines of variable files and backend files out of the diagnostics that Terraform lays out itself. */
export class QuoteFilter {
  private inQuote = false;

  pass(lines: string[]): string[] {
    return lines.flatMap((line) => this.passLine(line) ?? []);
  }

  private passLine(line: string): string | undefined {
    if (line.startsWith('{') && line.includes('"snippet":')) return withoutSnippet(line);
    if (!this.inQuote && !line.includes('  on ')) return line;
    const text = visible(line).replace(/^│ ?/, '');
    if (this.inQuote && /^ *\d+:/.test(text)) return undefined;
    const range = rangeInText(text);
    this.inQuote = range !== undefined && !mayBeQuoted(range.filename);
    return line;
  }
}

function withoutSnippet(line: string): string {
  const range = parseEvent(line)?.diagnostic?.range;
  if (!range || mayBeQuoted(range.filename)) return line;
  return JSON.stringify(tryParseJson(line), (key, value: unknown) => (key === 'snippet' ? undefined : value));
}
