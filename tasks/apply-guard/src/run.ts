import type { Assertions } from './identity/assertions.ts';
import type { InputNamer, OutputName } from './inputs/definitions.ts';
import type { Log } from './report/log.ts';
import type { RunRecord } from './report/record.ts';

/** What a command is given to work with, besides its inputs. */
export interface Run {
  log: Log;
  record: RunRecord;
  cancelled: AbortSignal;
  /** When waits and retries must end, in milliseconds since the epoch. Infinity without a timeout. */
  deadline: number;
  /** A private folder that is removed when the step ends. */
  scratch: string;
  /** The environment for child processes. */
  environment: NodeJS.ProcessEnv;
  nameOf: InputNamer;
  assertions: Assertions;
  /** Sets an output ahead of the report, so that it survives if the step is killed. */
  publishEarly: (name: OutputName, value: string) => void;
}
