// deno-lint-ignore-file no-control-regex

const SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Removes what a terminal would obey. Tabs and newlines stay. */
export function stripControls(text: string): string {
  return text.replace(SEQUENCE, "").replace(CONTROL, "");
}

const HIDDEN = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** Spells out what a terminal would obey or not show, as `<CR>`, `<ESC>` or `<U+200B>`. Tabs and newlines stay. */
export function showHidden(text: string): string {
  return text.replace(HIDDEN, (character) => {
    if (character === "\r") return "<CR>";
    if (character === "\x1b") return "<ESC>";
    return `<U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

export function oneLine(text: string): string {
  return showHidden(text).replaceAll("\n", "<LF>");
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof STYLES;

export function paint(style: Style, text: string, color: boolean = true): string {
  return color && text ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}
