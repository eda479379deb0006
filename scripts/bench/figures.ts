/** A measurement, which should be no more than its target. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  target: number;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}
