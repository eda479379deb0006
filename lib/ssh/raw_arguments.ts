// Deno turns each byte of an argument that is not UTF-8 into U+FFFD, and `rm` would then be given another name.
import { Buffer } from "node:buffer";
import { Failure } from "../base/failure.ts";
import { escape, quote } from "../base/sh.ts";
import { isLossy } from "./grammar.ts";

/** sh that runs ssh with `args`, in which each of this process's lossy arguments has its bytes back. */
export function rawSshScript(args: readonly string[]): string {
  if (Deno.build.os !== "linux") {
    throw new Failure("an argument is not UTF-8", { hint: "use ssh itself for this command" });
  }
  const all = Buffer.from(Deno.readFileSync("/proc/self/cmdline")).toString("latin1").split("\0").slice(0, -1);
  const raw = all.slice(-Deno.args.length).filter((_, index) => isLossy(Deno.args[index]!));
  const steps = args.map((arg) =>
    isLossy(arg)
      // The dot keeps final newlines.
      ? `word=$(printf %b. '${escape(Buffer.from(raw.shift()!, "latin1"))}'); set -- "$@" "\${word%.}"`
      : `set -- "$@" ${quote(arg)}`
  );
  return `${steps.join("\n")}\nexec ssh "$@"`;
}
