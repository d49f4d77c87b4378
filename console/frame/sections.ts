/** The parts of the console. `g` and then its key goes to one. */
export const SECTIONS = [
  { label: 'Overview', href: '/', icon: 'overview', key: 'o' },
  { label: 'Review', href: '/review', icon: 'review', key: 'r' },
  { label: 'Messages', href: '/messages', icon: 'messages', key: 'm' },
  { label: 'Journeys', href: '/journeys', icon: 'journeys', key: 'j' },
  { label: 'Contracts', href: '/contracts', icon: 'contracts', key: 'c' },
  { label: 'Activity', href: '/activity', icon: 'activity', key: 'a' },
] as const;
