import { DriftgateError } from '../../json/error.js';
import { printError, printJson } from '../shared/output.js';
import { explain } from './explain.js';
import type { Job } from './job.js';
import { printJsonLine } from './json-lines.js';

/** Translates a file as one payload, and gives whether it passed. */
export async function translatePayload(job: Job): Promise<boolean> {
  const result = await job.engine.process(job.contract.id, job.input);
  if (job.options.json) {
    printJsonLine({ file: job.file, ...result });
  } else {
    explain(job, result);
    if (result.status === 'translated') printJson(result.output);
  }
  return result.status === 'translated';
}

export function reportUnreadable({ file, options }: Job, { code, message, details }: DriftgateError): void {
  if (options.json) printJsonLine({ file, status: 'unreadable', code, errors: [{ path: '', message }, ...details] });
  else printError(new DriftgateError(code, `${file}: ${message}`, { details }));
}
