import { tmpdir } from 'node:os';
import { isGreen } from '../report/report.ts';
import { runStep } from '../step.ts';
import { withoutInputs, type Host } from './host.ts';

// Loading the library empties the inputs, and its own getInput copies each value into the debug log.
const given = { ...process.env };
const { default: task } = await import('azure-pipelines-task-lib/task.js');

const azurePipelines: Host = {
  environment: withoutInputs(process.env),
  sourceRoot: given.BUILD_SOURCESDIRECTORY ?? process.cwd(),
  tempDirectory: given.AGENT_TEMPDIRECTORY ?? tmpdir(),
  logStream: process.stdout,
  nameOf: (name) => name,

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
  finish({ result }) {
    const red = result === 'cancelled' ? task.TaskResult.Cancelled : task.TaskResult.Failed;
    task.setResult(isGreen(result) ? task.TaskResult.Succeeded : red, '');
  },
};

await runStep(azurePipelines);
