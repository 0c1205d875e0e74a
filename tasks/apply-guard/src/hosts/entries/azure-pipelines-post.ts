import { runPostStep } from '../../post-step.ts';
import { azurePipelines } from '../azure-pipelines.ts';

await runPostStep(azurePipelines);
