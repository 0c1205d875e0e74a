import { tmpdir } from 'node:os';
import type { CommandLine } from '../inputs/command-line.ts';
import { kebabCase } from '../inputs/naming.ts';
import { toJson } from '../json.ts';
import { isGreen, type Report } from '../report/report.ts';
import { githubIssuer, githubPullRequest } from './github-job.ts';
import type { Host } from './host.ts';

function exitCode({ result, reason }: Report): number {
  if (isGreen(result)) return 0;
  if (result === 'cancelled') return 130;
  return reason === 'bad-input' ? 2 : 1;
}

export function terminal({ inputs, problems, json }: CommandLine): Host {
  // With --json, stdout holds the report and nothing else.
  const logStream = json ? process.stderr : process.stdout;
  const nothing = (): void => undefined;
  return {
    environment: process.env,
    sourceRoot: process.cwd(),
    tempDirectory: tmpdir(),
    logStream,
    nameOf: (name) => (name === 'command' ? name : `--${kebabCase(name)}`),
    inputProblems: problems,
    issuer: githubIssuer(process.env),
    outputRoom: { each: Infinity, total: Infinity },

    pullRequest: () => githubPullRequest(process.env, process.env.GITHUB_TOKEN),
    readInput: (name) => inputs.get(name),
    startGroup: (title) => logStream.write(`${title}\n`),
    endGroup: () => logStream.write('\n'),
    mask: nothing,
    setOutput: nothing,
    publishSummary: nothing,

    annotate({ severity, title, message, file, line }) {
      const place = file ? `${file}:${line ?? 1}: ` : '';
      process.stderr.write(`\n${place}${severity}: ${title}\n${message.replace(/^(?=.)/gm, '  ')}\n`);
    },

    finish(report, reportFile) {
      if (json) process.stdout.write(`${toJson(report, 2)}\n`);
      else if (report.reason !== 'bad-input') logStream.write(`Report: ${reportFile}\n`);
      process.exitCode = exitCode(report);
    },
  };
}
