import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.mjs';
import { kebabCase } from '../../tasks/apply-guard/src/inputs/naming.ts';

/** Runs the action as the GitHub runner does, and reads back what the runner would. Inputs are in camelCase. */
export async function runAction(project, inputs, { root = ROOT, env = {} } = {}) {
  const files = {
    GITHUB_OUTPUT: join(project.root, 'output'),
    GITHUB_STEP_SUMMARY: join(project.root, 'summary'),
  };
  for (const file of Object.values(files)) writeFileSync(file, '');
  const given = Object.entries({ workingDirectory: 'infra', ...inputs }).map(([name, value]) => [
    `INPUT_${kebabCase(name).toUpperCase()}`,
    value,
  ]);
  const { all: log, exitCode } = await project.exec(
    project.stack.node,
    [join(root, 'scripts/launch-action.mjs')],
    {
      cwd: project.root,
      env: {
        ...Object.fromEntries(given),
        ...files,
        GITHUB_WORKSPACE: project.root,
        RUNNER_TEMP: project.temp,
        ...env,
      },
    },
  );
  const outputs = [...readFileSync(files.GITHUB_OUTPUT, 'utf8').matchAll(/^(.+)<<(.+)\n([^]*?)\n\2$/gm)];
  return {
    log,
    exitCode,
    commands: log.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line)),
    outputs: Object.fromEntries(outputs.map(([, name, , value]) => [name, value])),
    summary: readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8'),
  };
}

/** Runs a task folder as the Azure Pipelines agent does, with the defaults of its task.json. */
export async function runTask(
  project,
  inputs,
  { manifest = join(ROOT, 'tasks/apply-guard'), code = ROOT, env = {} } = {},
) {
  const task = JSON.parse(readFileSync(join(manifest, 'task.json'), 'utf8'));
  const defaults = Object.fromEntries(task.inputs.map(({ name, defaultValue }) => [name, defaultValue]));
  const given = Object.entries({ ...defaults, workingDirectory: project.directory, ...inputs }).map(
    ([name, value]) => [`INPUT_${name.toUpperCase()}`, value],
  );
  const { all: log, exitCode } = await project.exec(
    project.stack.node,
    [join(code, task.execution.Node20_1.target)],
    {
      cwd: project.root,
      env: {
        ...Object.fromEntries(given),
        BUILD_SOURCESDIRECTORY: project.root,
        AGENT_TEMPDIRECTORY: project.temp,
        ...env,
      },
    },
  );
  const commands = [...log.matchAll(/##vso\[([\w.]+) ?([^\]]*)\](.*)/g)].map(
    ([, name, properties, data]) => ({
      name,
      ...Object.fromEntries(
        properties
          .split(';')
          .filter(Boolean)
          .map((pair) => pair.split('=')),
      ),
      data: data.replaceAll('%0A', '\n').replaceAll('%0D', '\r').replaceAll('%AZP25', '%'),
    }),
  );
  const named = (name) => commands.filter((command) => command.name === name);
  return {
    log,
    exitCode,
    commands,
    named,
    result: named('task.complete')[0]?.result,
    outputs: Object.fromEntries(named('task.setvariable').map(({ variable, data }) => [variable, data])),
    summary: readFileSync(named('task.uploadsummary')[0].data, 'utf8'),
  };
}
