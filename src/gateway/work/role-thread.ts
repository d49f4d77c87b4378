// A thread that runs roles for the main one.
import { parentPort } from 'node:worker_threads';
import { DriftgateError, describeError } from '../../json/error.js';
import { openInPlace, type Role, type RoleName } from './roles.js';

/** `role` numbers an open role. */
export type Request = { readonly role: number } & (
  | { readonly verb: 'open'; readonly name: RoleName; readonly settings: unknown }
  | { readonly verb: 'run'; readonly input: unknown }
  | { readonly verb: 'close' }
);
export type Call = readonly [id: number, request: Request];
export type Reply = readonly [
  id: number,
  result: unknown,
  error?: Pick<DriftgateError, 'code' | 'message' | 'details'>,
];

const roles = new Map<number, Promise<Role<never, unknown>>>();
const replies: Reply[] = [];

async function serve(request: Request): Promise<unknown> {
  if (request.verb === 'open') roles.set(request.role, openInPlace(request.name, request.settings as never));
  // Every request waits for the opening alike, so they keep their order.
  const role = await roles.get(request.role);
  if (!role) throw new DriftgateError('internal_error', 'The role is closed.');
  if (request.verb === 'run') return role.run(request.input as never);
  if (request.verb === 'close' && roles.delete(request.role)) await role.close();
  return undefined;
}

/** The replies of one turn of the event loop share a message. */
function reply(one: Reply): void {
  if (replies.push(one) === 1) setImmediate(() => parentPort?.postMessage(replies.splice(0)));
}

parentPort?.on('message', (calls: readonly Call[]) => {
  for (const [id, request] of calls) {
    serve(request).then(
      (result) => reply([id, result]),
      (error) =>
        reply([
          id,
          undefined,
          { details: error instanceof DriftgateError ? error.details : [], ...describeError(error) },
        ]),
    );
  }
});
