import { Failure } from "./failure.ts";

/** The words as POSIX sh source, each of which stays one literal word. */
export function quote(...words: readonly string[]): string {
  return words.map((word) => {
    if (word.includes("\0")) throw new Failure("an argument cannot hold a NUL byte");
    return `'${word.replaceAll("'", `'\\''`)}'`;
  }).join(" ");
}

const encoder = new TextEncoder();
const SPECIAL = /[^ "-&(-[\]-~]+/g;
const ESCAPES: readonly string[] = Array.from({ length: 256 }, (_, byte) => {
  if (byte === 0x0a) return "\\n";
  // The quote, the backslash and `!` mean something inside single quotes to one login shell or another.
  const plain = byte >= 0x20 && byte < 0x7f && !"'\\!".includes(String.fromCharCode(byte));
  return plain ? String.fromCharCode(byte) : `\\0${byte.toString(8).padStart(3, "0")}`;
});

/** One line of printable ASCII that `printf %b` turns back into `data`, and that any shell keeps between single quotes. */
export function escape(data: string | Uint8Array): string {
  // Scripts are mostly plain, and a login waits for this.
  if (typeof data === "string") {
    return data.replace(SPECIAL, (run) => run === "\n" ? "\\n" : escape(encoder.encode(run)));
  }
  let line = "";
  for (const byte of data) line += ESCAPES[byte];
  return line;
}

/** A remote command that runs `script` in POSIX sh, whichever login shell parses it. `words` arrive still escaped. */
export function remoteCommand(script: string, ...words: readonly string[]): string {
  return `exec sh -c 'eval "$(printf %b "$0")"' ${[script, ...words].map((word) => `'${escape(word)}'`).join(" ")}`;
}

/** sh on this machine. The script travels in the environment, which other users cannot read in `ps`. */
export function localSh(script: string, options: Omit<Deno.CommandOptions, "args" | "env">): Deno.Command {
  return new Deno.Command("/bin/sh", {
    ...options,
    args: ["-c", 'eval "$PROMPTSSH_SCRIPT"'],
    env: { PROMPTSSH_SCRIPT: script },
  });
}
