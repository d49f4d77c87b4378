import type { Contract } from '../../contract/contract.js';
import { getOwn, type JsonObject } from '../../json/json.js';
import { redactPath } from '../../json/keys.js';
import { segmentsOf, WILDCARD } from '../../json/pointer.js';
import { allTargets, type Target, targetsOf } from '../../synthesis/paths/targets.js';
import type { Link } from '../../synthesis/proposal.js';
import { SIGNED_WORDS } from '../../synthesis/words/lexicon.js';
import { nameOf, signatureOf } from '../../synthesis/words/name.js';
import { natureOf } from '../../synthesis/words/nature.js';
import { SIZES_PER_DECADE, type ValueClass } from './classes.js';
import { breachOf } from './expectations.js';
import { classesIn, type Profile, type Tally } from './profile.js';
import { type Sort, surpriseOf } from './surprise.js';

/** Names whose values have no one look, from country to country or from carrier to carrier. */
const FREEFORM_WORDS = ['postcode', 'sku', 'track', 'street', 'address', 'city', 'province'];
const VOCABULARY_WORDS = ['status', 'state', 'type', 'event', 'action', 'currency'];
/** From this many changed fields on, the sender has a new version, in which an old path may have a new meaning. */
const NEW_VERSION = 3;

/**
 * The reasons that an output's values give against a machine's rule. The guard can only veto. It compares each field
 * whose source or type changed with the profile, or, where the profile has nothing, with the contract's own words.
 */
export function guardObjections(
  profile: Profile,
  output: JsonObject,
  links: readonly Link[],
  contract: Contract,
): string[] {
  const targets = new Map(allTargets(targetsOf(contract)).map((target) => [target.path, target]));
  const linksByTarget = new Map(links.map((link) => [link.target, link]));
  const isNewVersion = links.filter(({ change }) => change === 'moved' || change === 'retyped').length >= NEW_VERSION;

  return [...classesIn(output)].flatMap(([path, values]) => {
    const link = linksByTarget.get(path) ?? linksByTarget.get(path.replace(`/${WILDCARD}`, ''));
    if (link?.source == null) return [];
    const [target, tally] = [targets.get(path), getOwn(profile.targets, path)];
    const isSuspect = link.change !== 'kept' || isNewVersion;
    const reason = values
      .map((value) => (isSuspect ? judgeChanged(link, target, tally, value) : judgeKept(target, tally, value)))
      .find(Boolean);
    const from = link.source === '' ? '' : `, read from ${redactPath(link.source)},`;
    return reason ? [`The value of ${redactPath(path)}${from} ${reason}.`] : [];
  });
}

function judgeChanged(
  link: Link,
  target: Target | undefined,
  tally: Tally | undefined,
  value: ValueClass,
): string | undefined {
  if (tally !== undefined) return surpriseOf(tally, value, sortOf(link, target));
  if (target === undefined || link.source === link.target) return undefined;
  return breachOf(target, value) ?? minorUnitsDoubt(link, target, value);
}

/** A field that stayed is only held to the sign that the contract describes and that it always had. */
function judgeKept(target: Target | undefined, tally: Tally | undefined, value: ValueClass): string | undefined {
  const turnedNegative = value.sign === 'negative' && tally !== undefined && !('negative' in tally.signs);
  return target && turnedNegative ? breachOf(target, value) : undefined;
}

/** Payment APIs wrap a record in an envelope and count in cents, and a contract that wants cents asks for an integer. */
function minorUnitsDoubt(
  { source, target: path }: Link,
  target: Target,
  { kind, size = 0 }: ValueClass,
): string | undefined {
  const isWrapped = segmentsOf(source ?? '').length > segmentsOf(path).length + 1;
  const looksMinor = kind === 'whole' && size >= 2 * SIZES_PER_DECADE;
  const isMajor = target.nature === 'money' && target.types.includes('number');
  return isWrapped && looksMinor && isMajor ? 'is a large whole number, which may count minor units' : undefined;
}

function sortOf({ target: path, source, previous }: Link, target: Target | undefined): Sort {
  const names = [path, previous ?? path, source ?? path].map((each) => nameOf(each));
  const [own, old, current] = names;
  if (own?.leaf.some((word) => FREEFORM_WORDS.includes(word))) return 'freeform';
  if (names.some(({ leaf }) => leaf.some((word) => SIGNED_WORDS.has(word)))) return 'signed';
  const natures = names.map((name) => natureOf(name, target?.types ?? []));
  const nature = natures.find((each) => each !== 'text' && each !== 'quantity') ?? natures[0] ?? 'text';
  if (nature === 'text' && VOCABULARY_WORDS.includes(own?.leaf.at(-1) ?? '')) return 'vocabulary';
  // A key that was only spelt anew keeps its vocabulary, which one or two samples cannot cover.
  const isRespelt =
    old &&
    current &&
    signatureOf(old) === signatureOf(current) &&
    old.context.length === 0 &&
    current.context.length === 0;
  return nature === 'text' && isRespelt ? 'freeform' : nature;
}
