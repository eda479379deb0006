/** Memory that all of a digest's tables share, in estimated bytes. A table that is refused more counts more coarsely. */
export class Allowance {
  constructor(private left: number) {}

  take(bytes: number): boolean {
    if (bytes > this.left) return false;
    this.left -= bytes;
    return true;
  }

  giveBack(bytes: number): void {
    this.left += bytes;
  }
}
