import assert from "node:assert/strict";
import { localHost } from "../host/local.ts";
import { Spinner } from "../terminal/spinner.ts";
import { compose } from "./compose.ts";
import { parsePrompt } from "./file/prompt_file.ts";
import { Intake } from "./helpers/intake.ts";
import { Stdin } from "./helpers/stdin.ts";

/** In a session, each of the `trips` would cost a round trip. */
async function composed(text, input = {}, run = localHost().run) {
  const trips = [];
  const host = { name: "web1", run: (...args) => (trips.push("run"), run(...args)) };
  const caller = { terminal: { stdin: true }, readStdin: () => Promise.resolve(void trips.push("stdin")) };
  const record = { scope: { settings: { max_input_bytes: 100_000 } }, read: () => ({}), masker: { expectFile() {} } };
  const intake = new Intake(record.scope, false);
  const job = {
    invocation: {},
    caller,
    host,
    plainHost: host,
    run: record,
    intake,
    stdin: new Stdin({ caller, run: record, intake }),
    spinner: new Spinner(caller),
    signal: new AbortController().signal,
  };
  const { turns } = await compose(job, [parsePrompt({ name: "p", file: "p.prompt", text })], input);
  return { text: turns.at(-1).parts.join(""), trips };
}

const builtIn = (name) => Deno.readTextFileSync(new URL(`../../prompts/${name}.prompt`, import.meta.url));

Deno.test("at a terminal, ask and howto each need one trip", async () => {
  assert.deepEqual(await composed(builtIn("ask"), { question: "why" }), { text: "why", trips: ["run"] });
  assert.deepEqual((await composed(builtIn("howto"), { task: "x" })).trips, ["run"]);
});

Deno.test("printed helpers share one trip, through blocks too", async () => {
  const template =
    `{{exec "printf" "a"}}{{#each list}}{{exec "printf" this}}{{/each}}{{head "/dev/null"}}{{env "_NONE" "d"}}`;
  assert.deepEqual(await composed(template, { list: ["b", "c"] }), { text: "abcd", trips: ["run"] });
});

Deno.test("a helper that needs another's result takes a second trip", async () => {
  assert.deepEqual(await composed(`{{exec "printf" (exec "printf" "a")}}`), { text: "a", trips: ["run", "run"] });
});

Deno.test("output that stops before its end is never taken for the whole", async () => {
  const cut = (_script, { onData }) => (onData(Uint8Array.of(97)), Promise.resolve({ status: 137, errors: "" }));
  await assert.rejects(composed(`{{cat "x"}}`, {}, cut), /a command on web1 was cut off: exit status 137/);
});
