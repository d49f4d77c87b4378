import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { actor, api } from '../lib/api.js';
import { useAction } from '../lib/resource.js';
import { navigate } from '../lib/router.js';
import { Labelled, textOf, valuesOf } from '../ui/form.js';
import { Failure } from '../ui/states.js';

const NAME_KEY = 'driftgate-name';

type Credentials = { token: string; name: string } | { code: string };

async function signIn(credentials?: Credentials): Promise<void> {
  const session = await api<{ actor: string }>('/api/session', { body: credentials });
  if (location.pathname === '/sign-in') navigate('/', { replace: true });
  actor.set(session.actor);
}

/** Redeems the code of a one-time link, or else asks whether the cookie still holds. Gives what went wrong. */
export async function resumeSession(): Promise<Error | undefined> {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (code) navigate(location.pathname, { replace: true });
  try {
    // Whoever opens a link twice is still signed in from the first time.
    await (code ? signIn({ code }).catch((error) => signIn().catch(() => Promise.reject(error))) : signIn());
    return undefined;
  } catch (error) {
    const isOnlySignedOut = !code && actor.value === null;
    actor.set(null);
    return isOnlySignedOut ? undefined : (error as Error);
  }
}

export async function signOut(): Promise<void> {
  await api('/api/session', { method: 'DELETE' });
  actor.set(null);
}

/** Stands in for any page until someone signs in, so the address that they came for stays. */
export function SignIn({ problem }: { problem?: Error }): VNode {
  const action = useAction(async (values: FormData) => {
    const name = textOf(values, 'name');
    await signIn({ token: textOf(values, 'token'), name });
    localStorage.setItem(NAME_KEY, name);
  });
  useEffect(() => {
    document.title = 'Sign in · Driftgate';
  }, []);
  const error = action.error ?? problem;
  const tokenHint = (
    <>
      <code>ADMIN_TOKEN</code>, or the one that Driftgate generated in its data folder.
    </>
  );
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={(event) => action.run(valuesOf(event))}>
        <h1 class="brand">Sign in to Driftgate</h1>
        {error && <Failure error={error} />}
        <Labelled label="Your name" hint="The audit trail records it with what you do.">
          {(control) => (
            <input
              {...control}
              name="name"
              required
              pattern=".*\S.*"
              maxLength={100}
              autocomplete="username"
              defaultValue={localStorage.getItem(NAME_KEY) ?? ''}
            />
          )}
        </Labelled>
        <Labelled label="Admin token" hint={tokenHint}>
          {(control) => <input {...control} name="token" type="password" required autocomplete="current-password" />}
        </Labelled>
        <button type="submit" class="button primary" disabled={action.isBusy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
