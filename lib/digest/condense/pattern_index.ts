import type { LogEntry } from "../entry.ts";
import type { Allowance } from "./allowance.ts";
import { Pattern, WILDCARD } from "./pattern.ts";
import { type Shape, VARIABLE } from "./shape.ts";

/** How many patterns are kept, by severity, so that no flood of one kind can crowd out a worse one. */
const QUOTAS = [4000, 1000, 1500, 500];
const MOST_IN_GROUP = 128;
/** This many patterns that differ only at the same places show those places to be variables. */
const SIBLINGS = 8;
/** Differing words that stand together are more likely another message than a variable. */
const SIBLINGS_OF_PHRASE = 40;

/**
 * Groups entries as Drain does (He et al., 2017): first by their number of words, then by how many words agree. Drain
 * joins two lines as soon as they are alike, which would hide a rare line in a common one. Here a word becomes a
 * wildcard only once several values have been seen in its place.
 */
export class PatternIndex {
  /** For each log. */
  readonly #groups: Map<number, Pattern[]>[] = [];
  readonly #room = [...QUOTAS];
  #entries = 0;

  /** Alarming patterns draw on an allowance of their own. */
  constructor(private readonly allowanceFor: (severity: number) => Allowance) {}

  all(): Pattern[] {
    return this.#groups.flatMap((groups) => [...groups.values()].flat());
  }

  /** The entry's pattern, with a count of 0 if it is new. Undefined if it is new and there is no room. */
  find(shape: Shape, entry: LogEntry): Pattern | undefined {
    this.#entries++;
    const key = ((Math.imul(shape.anchors, 97) + shape.length) << 2 | shape.severity) & 0x3fffffff;
    const groups = this.#groups[entry.source.log] ??= new Map<number, Pattern[]>();
    const group = groups.get(key) ?? [];
    for (let index = 0; index < group.length; index++) {
      const pattern = group[index]!;
      if (!matches(pattern.tokens, shape.tokens, shape.length)) continue;
      // Common patterns drift to the front.
      group[index] = group[index >> 1]!;
      group[index >> 1] = pattern;
      return pattern;
    }
    const full = group.length >= MOST_IN_GROUP || this.#room[shape.severity] === 0;
    const siblings = siblingsOf(shape, group, full);
    if (siblings) return this.#join(groups, key, siblings, shape);
    if (full) return undefined;
    this.#room[shape.severity]!--;
    const pattern = new Pattern(shape, entry, this.#entries, this.allowanceFor(shape.severity));
    groups.set(key, [...group, pattern]);
    return pattern;
  }

  #join(groups: Map<number, Pattern[]>, key: number, siblings: Pattern[], shape: Shape): Pattern {
    const template = shape.tokens.slice(0, shape.length).map((token, place) =>
      siblings.every(({ tokens }) => tokens[place] === token) ? token : WILDCARD
    );
    const [kept, ...others] = groups.get(key)!.filter(({ tokens }) => matches(template, tokens, tokens.length))
      .sort((a, b) => a.order - b.order) as [Pattern, ...Pattern[]];
    kept.loosen(template);
    for (const other of others) kept.absorb(other);
    this.#room[shape.severity]! += others.length;
    groups.set(key, groups.get(key)!.filter((pattern) => !others.includes(pattern)));
    return kept;
  }
}

function matches(template: Int32Array, tokens: Int32Array, length: number): boolean {
  if (template.length !== length) return false;
  for (let place = length - 1; place >= 0; place--) {
    if (template[place] !== tokens[place] && template[place] !== WILDCARD) return false;
  }
  return true;
}

/** The patterns that this entry shows to be one. With no room for another, a single close one will do. */
function siblingsOf({ tokens, length }: Shape, group: readonly Pattern[], full: boolean): Pattern[] | undefined {
  let words = 0;
  for (let place = 0; place < length; place++) if (tokens[place] !== VARIABLE) words++;
  const allowed = Math.max(1, words >> 1);
  let byPlaces: Map<number, Pattern[]> | undefined;
  let nearest: Pattern | undefined;
  let fewest = Math.max(1, words >> 2) + 1;
  for (const pattern of group) {
    const template = pattern.tokens;
    if (template.length !== length) continue;
    let places = 0, differences = 0, previous = -2, isPhrase = false;
    for (let place = length - 1; place >= 0 && differences <= allowed; place--) {
      if (template[place] === tokens[place] || template[place] === WILDCARD) continue;
      places = (Math.imul(places, 131) + place + 1) & 0x3fffffff;
      differences++;
      isPhrase ||= previous === place + 1;
      previous = place;
    }
    if (differences > allowed) continue;
    if (differences < fewest) [nearest, fewest] = [pattern, differences];
    const siblings = (byPlaces ??= new Map()).get(places) ?? [];
    byPlaces.set(places, siblings);
    if (siblings.push(pattern) >= (isPhrase ? SIBLINGS_OF_PHRASE : SIBLINGS)) return siblings;
  }
  return full && nearest ? [nearest] : undefined;
}
