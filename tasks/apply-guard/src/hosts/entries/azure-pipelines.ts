import { runStep } from '../../step.ts';
import { azurePipelines } from '../azure-pipelines.ts';

await runStep(azurePipelines);
