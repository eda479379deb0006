import { escape, quote } from "../sh/quote.ts";

const MOST_KEPT = 32;
const END_OF_FUNCTION = "\n}\n";
// deno-lint-ignore no-control-regex
const PLAIN = /^[\n\x1e -~]*$/;

/**
 * Turns each script for one worker into a line of sh that sets `_ps_script`. A shell reads a line byte by byte, which
 * for a tool's functions takes longer than starting a program, so they are sent once and kept in a variable.
 */
export class ScriptEncoder {
  readonly #kept = new Map<string, string>();

  encode(script: string): string {
    const end = script.lastIndexOf(END_OF_FUNCTION);
    const functions = script.slice(0, end + "\n}".length);
    const known = this.#kept.get(functions);
    if (end < 0 || (!known && this.#kept.size === MOST_KEPT)) return `_ps_script=${word(script)}`;
    const name = known ?? `_ps_kept${this.#kept.size}`;
    this.#kept.set(functions, name);
    const keep = known ? "" : `${name}=${word(functions)}; `;
    return `${keep}_ps_script=$${name}$_ps_nl${word(script.slice(functions.length + 1))}`;
  }
}

/** Plain text needs no process to decode it. */
function word(text: string): string {
  return PLAIN.test(text) ? quote(text).replaceAll("\n", () => "'$_ps_nl'") : `$(printf %b '${escape(text)}')`;
}
