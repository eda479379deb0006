// deno-lint-ignore-file no-control-regex

const SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Removes what a terminal would obey. Tabs and newlines stay. */
export function stripControls(text: string): string {
  return text.replace(SEQUENCE, "").replace(CONTROL, "");
}
