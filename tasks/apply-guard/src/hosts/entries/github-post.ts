import { runPostStep } from '../../post-step.ts';
import { github } from '../github.ts';

await runPostStep(github);
