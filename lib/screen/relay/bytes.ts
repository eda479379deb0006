// Terminal traffic need not be UTF-8, so patterns are matched on text with one character for each byte.

export const ESC = 0x1b;
export const NO_BYTES: Uint8Array = new Uint8Array();

export function toText(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return text;
}

export function toBytes(text: string): Uint8Array {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** A single part is given back as it is, not copied. */
export function join(parts: readonly Uint8Array[]): Uint8Array {
  const filled = parts.filter((part) => part.length);
  if (filled.length <= 1) return filled[0] ?? NO_BYTES;
  const whole = new Uint8Array(filled.reduce((size, part) => size + part.length, 0));
  filled.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
  return whole;
}
