import * as core from '@actions/core';
import { appendFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { kebabCase } from '../inputs/naming.ts';
import { isGreen } from '../report/report.ts';
import { githubIssuer, githubPullRequest } from './github-job.ts';
import { withoutOwnSecrets, type Host } from './host.ts';

const { env } = process;

export const github: Host = {
  environment: withoutOwnSecrets(env),
  sourceRoot: env.GITHUB_WORKSPACE ?? process.cwd(),
  tempDirectory: env.RUNNER_TEMP ?? tmpdir(),
  logStream: process.stdout,
  nameOf: kebabCase,
  issuer: githubIssuer(env),
  outputRoom: { each: 1_000_000, total: 1_000_000 },
  postStep: { remember: (text) => core.saveState('scratch', text), recall: () => core.getState('scratch') },

  pullRequest: () => githubPullRequest(env, core.getInput('github-token') || env.GITHUB_TOKEN),
  readInput: (name) => core.getInput(kebabCase(name), { trimWhitespace: false }),
  startGroup: core.startGroup,
  endGroup: core.endGroup,
  mask: core.setSecret,

  annotate({ severity, title, message, file, line }) {
    (severity === 'error' ? core.error : core.warning)(`${title}\n${message}`, {
      title,
      file,
      startLine: line,
    });
  },

  setOutput({ name, value }) {
    core.setOutput(name.startsWith('out_') ? name : kebabCase(name), value);
  },

  publishSummary(markdown) {
    if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, markdown);
  },

  finish({ result }) {
    process.exitCode = isGreen(result) ? core.ExitCode.Success : core.ExitCode.Failure;
  },
};
