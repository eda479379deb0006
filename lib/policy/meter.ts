/** A total over a sliding window of time. It keeps no timer, and one slot for each 600th of the window. */
export class Meter {
  readonly #slots = new Map<number, number>();
  readonly #step: number;

  constructor(readonly milliseconds: number) {
    this.#step = milliseconds / 600;
  }

  /** A negative amount, with the time of an earlier one, corrects it. */
  add(amount: number, at: number = Date.now()): void {
    const slot = Math.ceil(at / this.#step) * this.#step;
    this.#slots.set(slot, (this.#slots.get(slot) ?? 0) + amount);
  }

  total(now: number = Date.now()): number {
    let total = 0;
    for (const [slot, amount] of this.#slots) {
      if (slot <= now - this.milliseconds) this.#slots.delete(slot);
      else total += amount;
    }
    return total;
  }
}
