import { runStep } from '../../step.ts';
import { github } from '../github.ts';

await runStep(github);
