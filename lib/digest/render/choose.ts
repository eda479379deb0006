import { MINUTE } from "../clock.ts";
import { type Pattern, WILDCARD } from "../condense/pattern.ts";
import { CRITICAL, ERROR } from "../condense/severity.ts";
import { VARIABLE } from "../condense/shape.ts";

/** How long before an error began a new kind of line counts as a possible cause. */
const LEAD_TIME = 10 * MINUTE;

/** Patterns of one kind, the most telling first, and the share of the room that they are sure of. */
export type PatternQueue = readonly [share: number, patterns: readonly Pattern[]];

/** Each kind has a share, so that none crowds out another. The last queue has every pattern. */
export function queuesOf(patterns: readonly Pattern[]): PatternQueue[] {
  const novelty = noveltyOf(patterns);
  const byNovelty = patterns.toSorted((a, b) => novelty.get(b)! - novelty.get(a)!);
  const byCount = patterns.toSorted((a, b) => b.count - a.count);
  const loudErrors = byCount.filter(({ severity }) => severity >= ERROR);
  const onsets = loudErrors.slice(0, 5).map(({ earliest }) => earliest);
  const leadOf = ({ earliest }: Pattern) =>
    Math.min(...onsets.map((onset) => onset >= earliest ? onset - earliest : Infinity));
  return [
    [0.15, loudErrors],
    [0.25, byNovelty.filter(({ severity }) => severity === CRITICAL)],
    [0.2, byNovelty.filter(({ severity }) => severity === ERROR)],
    [0.15, byCount],
    [0.1, patterns.filter((pattern) => leadOf(pattern) <= LEAD_TIME).sort((a, b) => leadOf(a) - leadOf(b))],
    [0.15, byNovelty.filter(({ severity }) => severity < ERROR)],
    [1, byNovelty.toSorted((a, b) => b.severity - a.severity)],
  ];
}

/** High for a rare pattern whose words few others have: a message of its own, and not one more variant of a common one. */
function noveltyOf(patterns: readonly Pattern[]): Map<Pattern, number> {
  const wordsOf = ({ tokens }: Pattern) => tokens.filter((token) => token !== WILDCARD && token !== VARIABLE);
  const uses = new Map<number, number>();
  for (const pattern of patterns) for (const word of wordsOf(pattern)) uses.set(word, (uses.get(word) ?? 0) + 1);
  return new Map(patterns.map((pattern) => {
    const words = wordsOf(pattern);
    const rarity = words.reduce((sum, word) => sum + 1 / uses.get(word)!, 0) / (words.length + 1);
    return [pattern, rarity / Math.log2(pattern.count + 3)];
  }));
}
