/** A bare word in every syntax, so that a masked file still parses. */
export const PREFIX = "PSSH_SECRET_";
export const PLACEHOLDER = /PSSH_SECRET_[0-9a-f]{8}(?![A-Za-z0-9])/g;

/** A placeholder, or what a model makes of one: another case, escaped underscores, a part missing. */
export const LOOKALIKE = /pssh[\\_ -]{0,2}secret|(?<![a-z0-9_])secret\\?_[0-9a-f]{8}/gi;

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const STEP = 0x9e3779b1;
const INVERSE_STEP = 0x0e8b2f51;

/**
 * Numbers placeholders so that they say nothing about their secrets, and so that one which is mistyped, made up or
 * taken from another sequence is almost surely no member of this one.
 */
export class Sequence {
  #start = 0x811c9dc5;

  constructor(seed: string) {
    for (const character of seed) this.#start = Math.imul(this.#start ^ character.codePointAt(0)!, 0x01000193);
  }

  placeholder(index: number): string {
    const id = this.#start + Math.imul(index, STEP);
    return PREFIX + HEX[id >>> 24] + HEX[id >>> 16 & 255] + HEX[id >>> 8 & 255] + HEX[id & 255];
  }

  indexOf(placeholder: string): number {
    return Math.imul(parseInt(placeholder.slice(PREFIX.length), 16) - this.#start, INVERSE_STEP) >>> 0;
  }
}
