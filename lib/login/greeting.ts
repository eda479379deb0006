const LONGEST_PATH = 4096;

/** Takes the bootstrap's greeting out of a stream, wherever the chunks are cut. Text here is one character for each byte. */
export class GreetingFilter {
  readonly #mark: string;
  #held = "";
  /** The server's private directory, once the greeting has passed. Empty if nothing there is writable. */
  directory: string | undefined;

  constructor(nonce: string) {
    this.#mark = `\x1b_${nonce}`;
  }

  /** What to show. Only what may be the start of the greeting is held back. */
  push(chunk: string): string {
    const text = this.#held + chunk;
    this.#held = "";
    if (this.directory !== undefined) return text;
    const start = text.indexOf(this.#mark);
    const end = start < 0 ? -1 : text.indexOf("\x07", start);
    if (end >= 0) {
      this.directory = new TextDecoder().decode(toBytes(text.slice(start + this.#mark.length, end)));
      return text.slice(0, start) + text.slice(end + 1);
    }
    const from = start < 0 ? text.lastIndexOf("\x1b") : start;
    const possible = start < 0
      ? from >= 0 && this.#mark.startsWith(text.slice(from))
      : text.length - from < LONGEST_PATH;
    if (!possible) return text;
    this.#held = text.slice(from);
    return text.slice(0, from);
  }

  end(): string {
    return this.#held;
  }
}

export function toText(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return text;
}

export function toBytes(text: string): Uint8Array {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}
