import { Failure, isBug, messageOf } from "../../base/failure.ts";

export interface Finding {
  /** `no` is something missing that the user does not depend on. */
  readonly verdict: "ok" | "no" | "FAIL";
  readonly subject: string;
  readonly text: string;
  readonly fix?: string;
}

/** Runs one check, which gives what it found or throws a Failure whose hint is the fix. */
export async function examine(subject: string, check: () => string | Promise<string>): Promise<Finding> {
  try {
    return { verdict: "ok", subject, text: await check() };
  } catch (error) {
    if (isBug(error)) throw error;
    return { verdict: "FAIL", subject, text: messageOf(error), fix: error instanceof Failure ? error.hint : undefined };
  }
}
