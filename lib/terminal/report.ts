import { debug, describeError } from "../base/debug.ts";
import { Failure, isBug, messageOf } from "../base/failure.ts";
import { stripControls } from "./controls.ts";

/** One line in the program's own voice, for stderr. */
export function notice(message: string): string {
  return `promptssh: ${stripControls(message)}\n`;
}

/** An error and its hint, for stderr. Never a stack trace. */
export function report(error: unknown): string {
  debug(`reported ${describeError(error)}`);
  if (isBug(error)) {
    return notice(`internal error, a bug in promptssh: ${messageOf(error)}`) +
      notice("hint: run it again with PROMPTSSH_DEBUG=FILE, and attach that file to a bug report");
  }
  const hint = error instanceof Failure ? error.hint : undefined;
  return notice(messageOf(error)) + (hint ? notice(`hint: ${hint}`) : "");
}
