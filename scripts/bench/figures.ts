/** A measurement, which should be no more than its target. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** Absent from a figure that is only there to compare with. */
  target?: number;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

type Step = () => Promise<unknown>;

export async function timed(step: Step): Promise<number> {
  const start = performance.now();
  await step();
  return performance.now() - start;
}

/** The median of `compare(ours, baseline)`, each pair of times taken one after the other. */
export async function alternate(
  rounds: number,
  ours: () => Promise<number>,
  baseline: () => Promise<number>,
  compare: (ours: number, baseline: number) => number = (ours, baseline) => ours / baseline,
): Promise<number> {
  const results: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const base = await baseline();
    results.push(compare(await ours(), base));
  }
  return median(results);
}
