import type { Caller } from "../base/caller.ts";
import type { Host } from "../host/host.ts";
import type { CheckResult } from "../host/write.ts";
import type { Run } from "../policy/run.ts";
import type { Spinner } from "../terminal/spinner.ts";
import type { Intake } from "./helpers/intake.ts";
import type { Stdin } from "./helpers/stdin.ts";
import type { Invocation } from "./invocation.ts";

/** A file that the model is shown whole, and that its answer may therefore change. */
export interface ShownFile {
  /** As the user or an include named it; `-` for stdin. */
  readonly name: string;
  /** Absolute, with links followed. Absent for what is no regular file. */
  readonly path?: string;
  readonly text: string;
  readonly writable: boolean;
  /** False for one that another includes. */
  readonly isNamed: boolean;
  /** It was shown in the conversation that `-c` continues, so its text is not at hand. */
  readonly isUnknown?: boolean;
}

/** One typed command at work. Its nested prompts share all of this. */
export interface PromptContext {
  readonly invocation: Invocation;
  readonly caller: Caller;
  /** As the user, whose environment `env` reads even under `--sudo`. */
  readonly plainHost: Host;
  /** For files and commands: as root under `--sudo`. */
  readonly host: Host;
  readonly run: Run;
  readonly intake: Intake;
  readonly stdin: Stdin;
  /** What `--check` said of the files as they were, once the template has asked. */
  readonly check: { result?: Promise<CheckResult> };
  readonly spinner: Spinner;
  /** Also aborted when any part fails, so that the others stop. */
  readonly signal: AbortSignal;
  /** For stdout: all of `text`, but on a terminal without its control sequences. */
  show(text: string): Promise<void>;
  /** One question at a time, though nested prompts run at once. */
  ask(question: string): Promise<string | undefined>;
  /** One line for stderr, unless that would put it into the answer. */
  tell(message: string): Promise<void>;
}
