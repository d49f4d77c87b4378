// A role is work that needs neither the engine nor the store, so it can run in a thread as well as in place. What it
// takes and gives must be plain data, which is copied between threads.

export interface Role<Input, Result> {
  run(input: Input): Promise<Result>;
  close(): Promise<void>;
}

/** How each role is opened. Only the thread that runs a role loads its modules. */
export const ROLES = {
  sending: async () => (await import('../outputs/sender.js')).openSender,
  indexing: async () => (await import('../search/terms.js')).openIndexer,
  preparing: async () => (await import('../../journeys/prepare.js')).openPreparer,
  reading: async () => (await import('../files/reading.js')).openReading,
};

export type RoleName = keyof typeof ROLES;
type Opener<Name extends RoleName> = Awaited<ReturnType<(typeof ROLES)[Name]>>;
export type SettingsOf<Name extends RoleName> = Parameters<Opener<Name>>[0];
export type RoleOf<Name extends RoleName> = Awaited<ReturnType<Opener<Name>>>;

export async function openInPlace<Name extends RoleName>(
  name: Name,
  settings: SettingsOf<Name>,
): Promise<RoleOf<Name>> {
  const open = (await ROLES[name]()) as (settings: SettingsOf<Name>) => Promise<RoleOf<Name>>;
  return open(settings);
}
