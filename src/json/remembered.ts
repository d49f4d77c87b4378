const MAX_NAMES = 4096;
const MAX_LENGTH = 64;

/** Remembers what a pure function gives for short names, since every payload has the same few keys. */
export function remembered<Result>(compute: (name: string) => Result): (name: string) => Result {
  const known = new Map<string, Result>();
  return (name) => {
    let result = known.get(name);
    if (result === undefined) {
      result = compute(name);
      if (known.size === MAX_NAMES) known.clear();
      if (name.length <= MAX_LENGTH) known.set(name, result);
    }
    return result;
  };
}
