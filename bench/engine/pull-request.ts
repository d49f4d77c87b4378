import { createRequire } from 'node:module';
import { z } from 'zod';
import type { Subject } from './subject.js';

const events: { name: string; examples: unknown[] }[] = createRequire(import.meta.url)('@octokit/webhooks-examples');

const schema = z.object({
  action: z.string(),
  number: z.int(),
  repository: z.object({ full_name: z.string() }),
  pull_request: z.object({
    title: z.string(),
    state: z.enum(['open', 'closed']),
    user: z.object({ login: z.string() }),
    draft: z.boolean().nullish(),
    merged: z.boolean().nullish(),
    closed_at: z.string().nullish(),
    head: z.object({ ref: z.string(), sha: z.string() }),
    base: z.object({ ref: z.string() }),
    additions: z.int().nullish(),
    deletions: z.int().nullish(),
    labels: z.array(z.object({ name: z.string() })),
    requested_reviewers: z.array(z.object({ login: z.string() })),
  }),
});

export const pullRequest: Subject<z.output<typeof schema>> = {
  name: 'pull-request',
  payload: events.find(({ name }) => name === 'pull_request')?.examples[0] as z.output<typeof schema>,
  schema,
  copy: ({ action, number, repository, pull_request: pull }) => ({
    action,
    number,
    title: pull.title,
    state: pull.state,
    author: pull.user.login,
    repository: repository.full_name,
    draft: pull.draft ?? undefined,
    merged: pull.merged ?? undefined,
    closed_at: pull.closed_at ?? undefined,
    head: { ref: pull.head.ref, sha: pull.head.sha },
    base: { ref: pull.base.ref },
    additions: pull.additions ?? undefined,
    deletions: pull.deletions ?? undefined,
    labels: pull.labels.map(({ name }) => ({ name })),
    reviewers: pull.requested_reviewers.map(({ login }) => ({ login })),
  }),
  expression: `{
    "action": action,
    "number": number,
    "title": pull_request.title,
    "state": pull_request.state,
    "author": pull_request.user.login,
    "repository": repository.full_name,
    "draft": pull_request.draft,
    "merged": pull_request.merged,
    "closed_at": pull_request.closed_at != null ? pull_request.closed_at,
    "head": pull_request.head.{ "ref": ref, "sha": sha },
    "base": pull_request.base.{ "ref": ref },
    "additions": pull_request.additions,
    "deletions": pull_request.deletions,
    "labels": [pull_request.labels.{ "name": name }],
    "reviewers": [pull_request.requested_reviewers.{ "login": login }]
  }`,
};
