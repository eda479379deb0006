// Deno turns each byte of an argument that is not UTF-8 into U+FFFD, and `rm` would then be given another name.
import { Failure } from "../base/failure.ts";
import { escape, quote } from "../base/sh.ts";
import { isLossy } from "./grammar.ts";

/** sh that sets "$@" to `args`, in which each of this process's lossy arguments has its bytes back. */
export function restoreRawArguments(args: readonly string[]): string {
  if (Deno.build.os !== "linux") {
    throw new Failure("an argument is not UTF-8", { hint: "use ssh itself for this command" });
  }
  const own = ownArguments().filter((_, index) => isLossy(Deno.args[index]!));
  const steps = args.map((arg) => {
    const bytes = isLossy(arg) && Deno.args.includes(arg) ? own.shift() : undefined;
    // The dot keeps final newlines.
    return bytes ? `word=$(printf %b. '${escape(bytes)}'); set -- "$@" "\${word%.}"` : `set -- "$@" ${quote(arg)}`;
  });
  return ["set --", ...steps].join("\n");
}

function ownArguments(): Uint8Array[] {
  const line = Deno.readFileSync("/proc/self/cmdline");
  const words: Uint8Array[] = [];
  for (let start = 0, end; (end = line.indexOf(0, start)) >= 0; start = end + 1) words.push(line.subarray(start, end));
  return words.slice(-Deno.args.length);
}
