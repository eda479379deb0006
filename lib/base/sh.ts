import { Failure } from "./failure.ts";

/** The words as POSIX sh source, each of which stays one literal word. */
export function quote(...words: readonly string[]): string {
  return words.map((word) => {
    if (word.includes("\0")) throw new Failure("an argument cannot hold a NUL byte");
    return `'${word.replaceAll("'", `'\\''`)}'`;
  }).join(" ");
}

const encoder = new TextEncoder();
const SPECIAL = /[^\0-\x7f]+|[^ "-&(-[\]-~]/g;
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
    return data.replace(SPECIAL, (run) => run < "\x80" ? ESCAPES[run.charCodeAt(0)]! : escape(encoder.encode(run)));
  }
  let line = "";
  for (const byte of data) line += ESCAPES[byte];
  return line;
}

/** A remote command that runs `script` in POSIX sh, whichever login shell parses it. `words` arrive still escaped. */
export function remoteCommand(script: string, ...words: readonly string[]): string {
  const unmark = words.length ? 'for _P do set -- "$@" "${_P#*:}";shift;done;' : "";
  const marked = [script, ...words].map((word) => markedWord(escape(word)));
  return `exec ${shLine(`${unmark}eval "$(printf %b "\${0#*:}")"`)} ${marked.join(" ")}`;
}

// xonsh reads escapes and variables inside quotes, unless an `r` stands before them, and other shells pass that `r` on.
// What these two quote may hold no single quote, `!`, newline or two backslashes in a row.

/** `/bin/sh -c LINE` for any login shell. A restricted one refuses the path, and so runs nothing. */
export function shLine(line: string): string {
  return `/bin/sh -c r'_P=;${line}'`;
}

/** One word for any login shell. sh finds the text after its first colon. */
export function markedWord(text: string): string {
  return `r':${text}'`;
}

/** sh on this machine. The script travels in the environment, which other users cannot read in `ps`. */
export function localSh(script: string, options: Omit<Deno.CommandOptions, "args" | "env">): Deno.Command {
  return new Deno.Command("/bin/sh", {
    ...options,
    args: ["-c", 'eval "$PROMPTSSH_SCRIPT"'],
    env: { PROMPTSSH_SCRIPT: script },
  });
}
