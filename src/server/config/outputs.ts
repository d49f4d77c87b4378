import { z } from 'zod';
import { durationSchema } from '../../gateway/duration.js';
import { ALERTS, NOTIFIABLE, shortType } from '../../gateway/notify/notice.js';
import { standardKey } from '../../gateway/providers/standard-webhooks.js';
import { describeError } from '../../json/error.js';
import { fixedHeaders, httpUrl, integer, listOf, positiveDuration } from './values.js';

const LONGEST_TIMEOUT_MS = 600_000;

const signingSecret = z.string().superRefine((secret, context) => {
  try {
    standardKey(secret);
  } catch (error) {
    context.addIssue(describeError(error).message);
  }
});

export const destinationSchema = z.strictObject({
  url: httpUrl,
  secret: listOf(signingSecret, 1).default([]),
  // The sample schedule of Standard Webhooks: ten attempts over three days.
  retry: z.array(durationSchema).prefault(['5s', '5m', '30m', '2h', '5h', '10h', '14h', '20h', '24h']),
  timeout: positiveDuration.refine((ms) => ms <= LONGEST_TIMEOUT_MS, 'must be at most 10m').prefault('15s'),
  concurrency: integer(1, 1000).default(32),
  headers: fixedHeaders,
});

export const notifySchema = z.strictObject({
  url: httpUrl,
  format: z.enum(['cloudevents', 'slack']).default('cloudevents'),
  events: listOf(z.string().transform(shortType).pipe(z.enum(NOTIFIABLE)), 1).default([...ALERTS]),
  every: positiveDuration.prefault('5m'),
  remind: positiveDuration.prefault('1h'),
  headers: fixedHeaders,
});
