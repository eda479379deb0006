import { stripControls } from "./controls.ts";
import { Failure, messageOf } from "./failure.ts";

/** One line in the program's own voice, for stderr. */
export function notice(message: string): string {
  return `promptssh: ${stripControls(message)}\n`;
}

/** An error and its hint, for stderr. Never a stack trace. */
export function report(error: unknown): string {
  const hint = error instanceof Failure ? error.hint : undefined;
  return notice(messageOf(error)) + (hint ? notice(`hint: ${hint}`) : "");
}
