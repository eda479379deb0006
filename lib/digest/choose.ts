import { type Pattern, WILDCARD } from "./patterns.ts";
import { CRITICAL, ERROR } from "./severity.ts";
import { VARIABLE } from "./shape.ts";

/** The patterns that matter most and fit in `budget` together. Each kind has a share, so that none crowds out another. */
export function choose(patterns: readonly Pattern[], budget: number, sizeOf: (pattern: Pattern) => number): Pattern[] {
  const novelty = noveltyOf(patterns);
  const byNovelty = patterns.toSorted((a, b) => novelty.get(b)! - novelty.get(a)!);
  const byCount = patterns.toSorted((a, b) => b.count - a.count);
  const isError = ({ severity }: Pattern) => severity === ERROR;
  const turns: [share: number, candidates: Pattern[]][] = [
    [0.35, byNovelty.filter(({ severity }) => severity === CRITICAL)],
    [0.1, byCount.filter(({ severity }) => severity >= ERROR)],
    [0.3, byNovelty.filter(isError)],
    [0.1, byCount],
    [0.15, byNovelty.filter(({ severity }) => severity < ERROR)],
    [1, byNovelty.toSorted((a, b) => b.severity - a.severity)],
  ];
  const chosen = new Set<Pattern>();
  let left = budget;
  for (const [share, candidates] of turns) {
    let allowance = budget * share;
    for (const pattern of candidates) {
      if (allowance <= 0 || left < 100) break;
      if (chosen.has(pattern)) continue;
      const size = sizeOf(pattern);
      if (size > left) continue;
      chosen.add(pattern);
      left -= size;
      allowance -= size;
    }
  }
  return [...chosen];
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
