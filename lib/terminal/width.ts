// deno-lint-ignore no-control-regex
const STYLE = /\x1b\[[\d;]*m/g;
const WIDE =
  /^(?:[\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]|\p{Emoji_Presentation}|.\ufe0f)/u;
const ZERO_WIDTH = /^[\p{M}\p{Cf}\p{Cc}]/u;
let graphemes: Intl.Segmenter | undefined;

/** How many columns of a terminal the text takes. Colours take none. */
export function widthOf(text: string): number {
  const plain = text.replace(STYLE, "");
  if (/^[ -~]*$/.test(plain)) return plain.length;
  let width = 0;
  for (const { segment } of (graphemes ??= new Intl.Segmenter()).segment(plain)) {
    width += WIDE.test(segment) ? 2 : ZERO_WIDTH.test(segment) ? 0 : 1;
  }
  return width;
}
