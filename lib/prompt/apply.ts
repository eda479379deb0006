import type { Caller } from "../caller/caller.ts";
import type { Host } from "../host/host.ts";
import { Failure } from "../ui/failure.ts";

export interface ApplyOptions {
  /** The file that the answer replaces. */
  path: string;
  /** The user's validator, a shell line. The old file is restored if it fails. */
  check?: string;
  /** The largest file to read: the host's `max_input_bytes`. */
  limit: number;
}

/** Shows the diff, asks, writes and checks. Give it only a whole answer, with its secrets restored and no fence. */
export type Apply = (answer: string) => Promise<void>;

/**
 * Call this before the template is rendered: it notes the file as it is, and fails before a model is paid if the
 * answer could not be applied. For `--sudo`, `host` is the one from `withSudo`.
 */
export function prepareApply(_caller: Caller, _host: Host, { path }: ApplyOptions): Promise<Apply> {
  return Promise.reject(new Failure(`cannot write ${path}: --apply is not available`));
}
