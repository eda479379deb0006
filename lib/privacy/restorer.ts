import { Failure } from "../base/failure.ts";
import { LOOKALIKE, PLACEHOLDER, PREFIX } from "./placeholder.ts";

/** Puts secrets back into one streamed answer. Both methods throw a Failure at a mangled or invented placeholder. */
export interface Restorer {
  /** What can be shown so far. The possible start of a placeholder is held back. */
  push(chunk: string): string;
  /** What was still held back. */
  end(): string;
}

const LENGTH = PREFIX.length + 8;

export function createRestorer(secretOf: (placeholder: string) => string | undefined): Restorer {
  let held = "";
  // The end of the text that was let through, since a mangled placeholder may be split across chunks too.
  let recent = "";

  function plain(text: string): string {
    const window = recent + text;
    // The first character of a window that was cut is there only to be looked back at.
    const at = window.matchAll(LOOKALIKE).find(({ index }) => index > 0 || recent.length < LENGTH)?.index;
    if (at !== undefined) throw mangled(window.slice(at, at + LENGTH + 4).split(/[^\w\\-]/)[0]!);
    recent = window.slice(-LENGTH);
    return text;
  }

  function restore(text: string): string {
    let restored = "";
    let from = 0;
    for (const { 0: placeholder, index } of text.matchAll(PLACEHOLDER)) {
      const secret = secretOf(placeholder);
      if (secret === undefined) throw mangled(placeholder);
      restored += plain(text.slice(from, index)) + secret;
      recent = "";
      from = index + LENGTH;
    }
    return restored + plain(text.slice(from));
  }

  return {
    push(chunk) {
      const text = held + chunk;
      const cut = undecidedFrom(text);
      held = text.slice(cut);
      return restore(text.slice(0, cut));
    },
    end() {
      const text = held;
      held = "";
      return restore(text);
    },
  };
}

function undecidedFrom(text: string): number {
  for (let at = Math.max(0, text.length - LENGTH); at < text.length; at++) {
    if (text[at] !== PREFIX[0]) continue;
    const rest = text.slice(at);
    if (PREFIX.startsWith(rest) || (rest.startsWith(PREFIX) && /^[0-9a-f]*$/.test(rest.slice(PREFIX.length)))) {
      return at;
    }
  }
  return text.length;
}

function mangled(word: string): Failure {
  return new Failure(`the model wrote ${word}, which is no placeholder for a secret from this host and conversation`, {
    hint: "a model must copy each placeholder exactly: try again, or try a stronger model",
  });
}
