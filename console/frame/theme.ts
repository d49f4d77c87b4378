const KEY = 'driftgate-theme';

/** Follows the system, unless a person chose otherwise. */
export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? 'system';
}

/** Switching back to the system's theme forgets the choice. */
export function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if ((localStorage.getItem(KEY) ?? system) === system) localStorage.setItem(KEY, system === 'dark' ? 'light' : 'dark');
  else localStorage.removeItem(KEY);
  applyTheme();
}
