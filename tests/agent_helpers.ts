// What the agent's end-to-end tests share.

/** A step of the scripted model that calls one tool. */
export const call = (name, args) => ({ toolCalls: [{ name, arguments: args }] });

export const PLACEHOLDER = /PSSH_SECRET_[0-9a-f]{8}/;

export const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
);

/** Gives the model a fresh script. A step may be a function of the request, and the last one repeats. */
export function play(provider, ...steps) {
  provider.requests.length = 0;
  provider.script = (request, index) => {
    const step = steps[Math.min(index, steps.length - 1)];
    return typeof step === "function" ? step(request) : step;
  };
}

/** The tool results that the model has been sent, in its latest request. */
export function results(provider) {
  return provider.requests.at(-1).body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
}

/**
 * `say(line, ending)` types a line, waits until what the terminal has added since ends in `ending` (by default the
 * agent's prompt), and gives that text.
 */
export function dialogue(terminal) {
  return async function say(line, ending = /\n\S+:\/[^\n]*>$/) {
    const before = (await terminal.screen()).length;
    await (typeof line === "string" ? terminal.type(line) : terminal.press(line.key));
    const shows = { test: (screen) => ending.test(screen.slice(before)), toString: () => String(ending) };
    return (await terminal.waitFor(shows)).slice(before);
  };
}

export const QUESTION = /\[n\]o \[reason\]:$/;
export const CTRL_C = { key: "C-c" };
