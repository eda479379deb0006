// Drives the dialog that the key opens.
import assert from "node:assert/strict";
import { until } from "./process.ts";

export const fence = (code, label = "sh") => `\`\`\`${label}\n${code}\n\`\`\``;
export const MODES = [
  "cursor_x",
  "cursor_y",
  "cursor_flag",
  "alternate_on",
  "insert_flag",
  "wrap_flag",
  "origin_flag",
  "keypad_cursor_flag",
  "mouse_any_flag",
  "mouse_button_flag",
  "mouse_sgr_flag",
  "scroll_region_upper",
  "scroll_region_lower",
].map((name) => `${name}=#{${name}}`).join(" ");

export async function open(terminal) {
  await terminal.press("C-]");
  return await terminal.waitFor(/promptssh · \S+ will get/);
}

export async function ask(terminal, line, expected) {
  await terminal.type(line);
  await terminal.waitFor(expected);
  return await until(async () => !(await terminal.screen()).includes("Answering") && terminal.screen());
}

export async function leave(terminal, key = "Escape") {
  await terminal.press(key);
  await until(async () => !(await terminal.screen()).includes("── promptssh"), () => terminal.screen());
}

export async function stateOf(terminal) {
  // deno-lint-ignore no-control-regex
  const screen = (await terminal.screen({ styles: true })).replace(/(\x1b\[[\d;]*m)+$/, "");
  return `${screen}\n${await terminal.display(MODES)}`;
}

export async function becomes(terminal, expected) {
  await until(async () => await stateOf(terminal) === expected, undefined, 10).catch(() => {});
  assert.equal(await stateOf(terminal), expected);
}

/** Enter is dropped for a moment after a command was typed. */
export const enterUntil = (terminal, done) => until(async () => await done() || void await terminal.press("Enter"));
