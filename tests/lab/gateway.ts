// The gateway in this process, with a store of its own.
import assert from "node:assert/strict";
import { Failure } from "../../lib/base/failure.ts";
import { parseConfig } from "../../lib/config/config.ts";
import { hostSettings } from "../../lib/config/hosts.ts";
import { continueLast } from "../../lib/model/conversation.ts";
import { callModel } from "../../lib/model/gateway.ts";
import { withRun } from "../../lib/policy/run.ts";
import { createScope } from "../../lib/policy/scope.ts";
import { closeStore, useStoreIn } from "../../lib/store/database.ts";
import { readRuns } from "../../lib/store/runs.ts";
import { flush } from "../../lib/store/writer.ts";
import { startProvider } from "./provider.ts";

export function temporaryStore() {
  const directory = Deno.makeTempDirSync();
  useStoreIn(`${directory}/state`);
  return {
    directory: `${directory}/state`,
    runs: () => (flush(), readRuns().toArray()),
    /** Every byte of the store and its journal. */
    text() {
      flush();
      const names = [...Deno.readDirSync(`${directory}/state`)].map(({ name }) => `${directory}/state/${name}`);
      return new TextDecoder().decode(new Deno.Command("cat", { args: names }).outputSync().stdout);
    },
    [Symbol.dispose]() {
      flush();
      closeStore();
      Deno.removeSync(directory, { recursive: true });
    },
  };
}

/** A store and two scripted providers, `one` (the default) and `two`. */
export function modelLab(script) {
  const store = temporaryStore();
  const [one, two] = [startProvider(script), startProvider("Two answers.")];
  return {
    store,
    one,
    two,
    /** `toml` goes on from within `[providers.one]`. */
    scope: (toml = "", options = {}) =>
      scopeOf(
        `[providers]\ndefault = "one"\n[providers.two]\nendpoint = "${two.url}"\nmodel = "m2"\napi_key = "key-of-two"\n` +
          `[providers.one]\nendpoint = "${one.url}"\nmodel = "m1"\napi_key = "key-of-one"\n${toml}`,
        options,
      ),
    async [Symbol.asyncDispose]() {
      await Promise.all([one.close(), two.close()]);
      store[Symbol.dispose]();
    },
  };
}

/** As a session with `web1` has it. */
export function scopeOf(toml, { host = "web1", trusted = false } = {}) {
  const config = parseConfig(toml);
  return createScope({ config, hostName: host, settings: hostSettings(config, { names: [host] }), trusted });
}

/** One prompt's run. Gives the answer, with the `pieces` that streamed and the `notices`. */
export async function ask(scope, input, { continues, model, masker, ...request } = {}) {
  const [pieces, notices] = [[], []];
  const answer = await withRun(
    scope,
    { kind: "prompt", name: "ask", masker, signal: request.signal },
    (run) => {
      if (continues) continueLast(run, request.pane);
      return callModel(run, {
        messages: typeof input === "string" ? [{ role: "user", content: input }] : input,
        choice: { flags: { model } },
        main: true,
        signal: new AbortController().signal,
        onText: (text) => void pieces.push(text),
        onNotice: (message) => void notices.push(message),
        ...request,
      });
    },
  );
  return { ...answer, pieces, notices };
}

/** The Failure that the promise rejects with. Its message and hint, on two lines, must match. */
export async function fails(promise, pattern) {
  const error = await promise.then((value) => assert.fail(`no failure: ${JSON.stringify(value)}`), (error) => error);
  if (!(error instanceof Failure)) throw error;
  assert.match(`${error.message}\n${error.hint ?? ""}`, pattern);
  return error;
}

export function events(...values) {
  const text = values.map((value) => `data: ${typeof value === "string" ? value : JSON.stringify(value)}\n\n`).join("");
  return new Response(text, { headers: { "content-type": "text/event-stream" } });
}
