import { z } from 'zod';
import { durationSchema } from '../../gateway/duration.js';
import { CAPTURE_MODES } from '../../journeys/capture-policy.js';

const DEFAULT_RETENTION_MS = 30 * 24 * 60 * 60 * 1000;
const MAX_ENVIRONMENTS = 100;

const name = z.string().regex(/^[^\s\p{C}](?:\P{C}{0,62}[^\s\p{C}])?$/u, 'must be a name of 1 to 64 characters');
const paths = z.array(z.string().min(1)).default([]);

const environmentSchema = z.strictObject({
  captureMode: z.enum(CAPTURE_MODES).default('redacted-payload'),
  redactionPaths: paths,
  allowlist: paths,
  retention: durationSchema.refine((ms) => ms > 0, 'must be longer than zero').default(DEFAULT_RETENTION_MS),
});

const projectSchema = z
  // In YAML, an environment with nothing after its colon is null.
  .record(
    name,
    z.preprocess((settings) => settings ?? {}, environmentSchema),
  )
  .refine((project) => Object.keys(project).length <= MAX_ENVIRONMENTS, `has over ${MAX_ENVIRONMENTS} environments`);

/** The configuration's `journeys:`. */
export const journeysSettingsSchema = z
  .strictObject({ projects: z.record(name, projectSchema).default({}) })
  .prefault({});

export type JourneysSettings = z.output<typeof journeysSettingsSchema>;
