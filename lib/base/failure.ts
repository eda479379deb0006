export interface FailureOptions {
  /** Guesses the mistake and names the fix. */
  hint?: string;
  /** The exit status: 1 by default, 2 for wrong usage. */
  status?: number;
}

/** An error that is worded for the user: lower case, with no program name and no final stop. */
export class Failure extends Error {
  readonly hint: string | undefined;
  readonly status: number;

  constructor(message: string, options: FailureOptions = {}) {
    super(message);
    this.hint = options.hint;
    this.status = options.status ?? 1;
  }
}

export function usageFailure(message: string, hint?: string): Failure {
  return new Failure(message, { hint, status: 2 });
}

/** Whether the error is a fault in our code. Whoever calls `fetch` or parses foreign text turns their errors into Failures. */
export function isBug(error: unknown): boolean {
  return error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function statusOf(error: unknown): number {
  return error instanceof Failure ? error.status : 1;
}
