import { tmpdir } from 'node:os';
import type { Connection } from '../identity/identities.ts';
import type { PullRequest } from '../report/comments/board.ts';
import { isGreen } from '../report/report.ts';
import { withoutOwnSecrets, type Host } from './host.ts';

// Loading the library empties the inputs, and its own getInput copies each value into the debug log.
const given = { ...process.env };
const { default: task } = await import('azure-pipelines-task-lib/task.js');

/** The variables that start with `prefix`, by the rest of their names in lower case. Blank ones are left out. */
function variablesUnder(prefix: string): Record<string, string | undefined> {
  const found = Object.entries(given).filter(
    ([name, value]) => value && name.toUpperCase().startsWith(prefix.toUpperCase()),
  );
  return Object.fromEntries(found.map(([name, value]) => [name.slice(prefix.length).toLowerCase(), value]));
}

function connection(id: string): Connection | undefined {
  const scheme = variablesUnder('ENDPOINT_AUTH_SCHEME_')[id.toLowerCase()];
  const parameters = variablesUnder(`ENDPOINT_AUTH_PARAMETER_${id}_`);
  return scheme ? { scheme, parameters, data: variablesUnder(`ENDPOINT_DATA_${id}_`) } : undefined;
}

const jobToken = variablesUnder('ENDPOINT_AUTH_PARAMETER_SYSTEMVSSCONNECTION_').accesstoken;

function pullRequest(): PullRequest | undefined {
  const {
    SYSTEM_TEAMPROJECTID: project = '',
    BUILD_REPOSITORY_ID: repository = '',
    BUILD_REPOSITORY_PROVIDER: provider = 'TfsGit',
  } = given;
  const number = Number(given.SYSTEM_PULLREQUEST_PULLREQUESTID);
  if (!number) return undefined;
  const collection = (given.SYSTEM_COLLECTIONURI ?? given.SYSTEM_TEAMFOUNDATIONCOLLECTIONURI ?? '').replace(
    /\/$/,
    '',
  );
  const service = provider === 'TfsGit' ? 'azure-repos' : 'elsewhere';
  return {
    service,
    api: `${collection}/${encodeURIComponent(project)}/_apis`,
    repository,
    number,
    token: jobToken ?? '',
  };
}

export const azurePipelines: Host = {
  environment: withoutOwnSecrets(process.env),
  sourceRoot: given.BUILD_SOURCESDIRECTORY ?? process.cwd(),
  tempDirectory: given.AGENT_TEMPDIRECTORY ?? tmpdir(),
  logStream: process.stdout,
  nameOf: (name) => name,
  issuer: { protocol: 'azure-pipelines', url: given.SYSTEM_OIDCREQUESTURI, bearer: jobToken },
  // Each variable becomes an environment variable of every later step, which could not start with a longer one.
  outputRoom: { each: process.platform === 'win32' ? 32_000 : 130_000, total: 1_000_000 },
  postStep: {
    remember: (text) => task.command('task.settaskvariable', { variable: 'scratch' }, text),
    recall: () => given.VSTS_TASKVARIABLE_SCRATCH,
  },

  connection,
  pullRequest,
  readInput: (name) => given[`INPUT_${name.toUpperCase()}`],
  startGroup: (title) => process.stdout.write(`##[group]${title}\n`),
  endGroup: () => process.stdout.write('##[endgroup]\n'),
  mask: task.setSecret,

  annotate({ severity, title, message, file, line }) {
    task.command(
      'task.logissue',
      { type: severity, sourcepath: file, linenumber: line },
      `${title}\n${message}`,
    );
  },

  setOutput({ name, value, sensitive }) {
    const multilineSecret = sensitive && /[\r\n]/.test(value);
    if (multilineSecret) {
      task.warning(`${name} is set as a JSON string, because a secret variable cannot hold line breaks.`);
    }
    const properties = { variable: name, isOutput: 'true', issecret: String(sensitive) };
    task.command('task.setvariable', properties, multilineSecret ? JSON.stringify(value) : value);
  },

  publishSummary(_markdown, file) {
    task.uploadSummary(file);
  },

  // The exit code stays 0: the agent shows any other as a fault of the task itself.
  finish({ result, findings }) {
    const { Succeeded, SucceededWithIssues, Cancelled, Failed } = task.TaskResult;
    const green = findings.some(({ reason }) => reason === 'secret-still-live')
      ? SucceededWithIssues
      : Succeeded;
    const red = result === 'cancelled' ? Cancelled : Failed;
    task.setResult(isGreen(result) ? green : red, '');
  },
};
