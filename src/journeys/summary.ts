import type { ValidEvent } from './protocol.js';

export const STATUSES = ['active', 'completed', 'failed'] as const;
export type Status = (typeof STATUSES)[number];

/** A text that the journey keeps from whichever event comes last in its timeline. */
export interface Mark {
  readonly text: string;
  readonly at: number;
  /** Set while events count as received at the same instant, which leaves their ids to break a tie. */
  readonly tieBreak?: string;
}

/** What a journey's events add up to. Times are Unix milliseconds. */
export interface Summary {
  readonly status: Status;
  readonly eventCount: number;
  readonly startedAt: number;
  readonly completedAt: number | null;
  readonly lastStep: Mark;
  readonly label: Mark | null;
  readonly failedStep: Mark | null;
}

export interface Step {
  readonly operation: ValidEvent['operation'];
  readonly name: string;
  readonly timestamp: number;
  readonly hasError: boolean;
}

/** The summary after one more event, which was received after all that it holds unless a `tieBreak` is given. */
export function summarize(
  before: Summary | undefined,
  step: Step,
  { label, tieBreak }: { label?: string; tieBreak?: string },
): Summary {
  const at = step.timestamp;
  const mark = { text: step.name, at, tieBreak };
  const isCurrent = !before || at >= before.lastStep.at;
  const fails = step.hasError || step.operation === 'failed';
  const completes = !fails && isCurrent && step.operation === 'completed';
  const recovers = isCurrent && step.operation === 'retried' && before?.status === 'failed';

  let status = before?.status ?? 'active';
  if (fails) status = 'failed';
  else if (completes) status = 'completed';
  else if (recovers) status = 'active';
  const failedStep = status === 'failed' ? (before?.failedStep ?? null) : null;

  return {
    status,
    eventCount: (before?.eventCount ?? 0) + 1,
    startedAt: Math.min(before?.startedAt ?? at, at),
    completedAt: completes ? at : (before?.completedAt ?? null),
    lastStep: later(before?.lastStep, mark),
    label: label === undefined ? (before?.label ?? null) : later(before?.label, { ...mark, text: label }),
    failedStep: fails ? later(failedStep, mark) : failedStep,
  };
}

function later(held: Mark | null | undefined, next: Mark): Mark {
  if (!held) return next;
  if (held.at !== next.at) return held.at > next.at ? held : next;
  if (held.tieBreak === undefined || next.tieBreak === undefined) return next;
  return Buffer.from(held.tieBreak).compare(Buffer.from(next.tieBreak)) > 0 ? held : next;
}
