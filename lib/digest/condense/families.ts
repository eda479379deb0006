// The network of an address and the directory of a path. Among too many values to count, these can still be counted.
const PRIME = 0x01000193;
const DOT = 46, SLASH = 47;
/** Set for every path, and above the number of any network. */
const PATH = 1024;
/** Among more, as on the open internet, a new one is no surprise. */
const MOST_FAMILIES = 64;

/** A number that stands for an IPv4 address's first byte, or for a path's first directory. 0 for any other value. */
export function familyOf(text: string, start: number, end: number): number {
  let at = start;
  if (at === end) return 0;
  if (text.charCodeAt(at) === SLASH) {
    let hash = 1;
    for (let code; ++at < end && !isDigit(code = text.charCodeAt(at)); hash = Math.imul(hash ^ code, PRIME)) {
      if (code === SLASH) return hash >> 2 | PATH;
    }
    return PATH;
  }
  let number = 0;
  for (let code; at < start + 3 && isDigit(code = text.charCodeAt(at)); at++) number = number * 10 + code - 48;
  if (at === start || text.charCodeAt(at) !== DOT) return 0;
  while (isDigit(text.charCodeAt(++at)));
  return at < end && text.charCodeAt(at) === DOT ? number + 1 : 0;
}

/** How many values each family has had. */
export class FamilyCounts {
  static readonly SIZE = 50 * MOST_FAMILIES;
  readonly #tallies = new Map<number, { count: number }>();

  /** Undefined unless most of the values are of a few families. */
  static of(values: Iterable<{ text: string; count: number }>): FamilyCounts | undefined {
    const families = new FamilyCounts();
    let total = 0;
    for (const { text, count } of values) {
      if (!families.add(familyOf(text, 0, text.length), count)) return undefined;
      total += count;
    }
    return families.sizeOf(0) < total / 2 ? families : undefined;
  }

  /** The family's size with these, or 0 if it is one family too many. */
  add(family: number, count: number): number {
    const tally = this.#tallies.get(family);
    if (tally) return tally.count += count;
    if (this.#tallies.size === MOST_FAMILIES) return 0;
    this.#tallies.set(family, { count });
    return count;
  }

  sizeOf(family: number): number {
    return this.#tallies.get(family)?.count ?? 0;
  }
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}
