// The protocol as a hostile server would send it.
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { FrameReader } from "../lib/host/frames.ts";
import { cutAt } from "../tests/lab/chunks.ts";
import { run } from "../tests/lab/process.ts";
import { MAX_CALLS, Switchboard } from "./switchboard.ts";

const encoder = new TextEncoder();
const turn = () => new Promise((resolve) => setImmediate(resolve));
const frame = (line, payload) => `+1 ${encoder.encode(payload).length} ${line}\n${payload}B1:\n`;
const call = (id, flags = "-") => frame(`${id} call ${flags}`, "\0name\0");

/** Feeds the chunks to a switchboard, and gives what it sent down. */
async function feed(chunks, serve, { spool = 1 << 20, write = async () => {} } = {}) {
  const source = chunks[Symbol.iterator]();
  let [sent, closed] = ["", false];
  const link = {
    reader: new FrameReader(async () => {
      await turn();
      const { value } = closed ? {} : source.next();
      return typeof value === "string" ? encoder.encode(value) : value;
    }),
    write: (data) => (sent += new TextDecoder().decode(data), write()),
    close: () => closed = true,
  };
  await new Switchboard(link, { boundary: "B", spool, serve }).run();
  await turn();
  await turn();
  return sent;
}

const forever = (call) => new Promise((resolve) => call.signal.addEventListener("abort", () => resolve(1)));

Deno.test("a payload arrives as it was, wherever the stream is cut and however like a boundary it looks", async () => {
  const payload = fc.string({ unit: fc.constantFrom("B", "2", ":", "\n", "+", "\0", "é"), maxLength: 200 });
  await fc.assert(
    fc.asyncProperty(payload, fc.array(fc.nat(), { maxLength: 8 }), async (text, cuts) => {
      const got = [];
      const stream = encoder.encode(
        `noise\n${call(1, "-s")}${frame("1 data 0", text)}1 end 0 0 ${encoder.encode(text).length}\n`,
      );
      const sent = await feed([...cutAt(stream, cuts), "\n"], async (call) => {
        await call.readStdin({ limit: 1000, onData: (chunk) => void got.push(...chunk) });
        return 7;
      });
      assert.equal(new TextDecoder().decode(new Uint8Array(got)), text);
      assert.match(sent, /^(1.0 !more \d+\n)?1 !exit 7\n$/);
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("no sequence of messages throws, leaves a call running or passes a limit", async () => {
  const number = fc.constantFrom("0", "1", "2", "-1", "1x", "99999999999999999999", "__proto__", "");
  const verb = fc.constantFrom(
    "call",
    "data",
    "end",
    "over",
    "failed",
    "synced",
    "ready",
    "ack",
    "gone",
    "interrupt",
    "constructor",
  );
  const line = fc.tuple(number, verb, fc.oneof(number, fc.constant("-s")), number).map((words) => words.join(" "));
  const message = fc.oneof(
    line.map((text) => `${text}\n`),
    fc.tuple(line, fc.string({ unit: "binary" })).map(([text, payload]) => frame(text, payload)),
    fc.constantFrom(call(1), call(2, "-s"), frame("1 data 1", "x".repeat(40)), "+1 9 1 data 1\n", "B1:\n"),
    fc.uint8Array(),
  );
  let served = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(message, { maxLength: 60, size: "max" }), async (messages) => {
      let [running, most] = [0, 0];
      const sent = await feed(messages, async (call) => {
        let size = 0;
        const read = { limit: 50, onData: (chunk) => void (most = Math.max(most, size += chunk.length)) };
        served++, running++;
        try {
          await (call.flags.includes("s") ? call.readStdin(read) : call.run("script", { ...read, flow: "bulk" }));
          await call.print("out", "answer ".repeat(3000));
          return 0;
        } finally {
          running--;
        }
      });
      assert.equal(running, 0);
      assert.ok(most <= 50);
      assert.match(sent, /^((-|\d+x*(\.\d+)?) ![ -~]*\n)*$/);
    }),
    { seed: 1, numRuns: 300 },
  );
  assert.ok(served > 300);
});

Deno.test("calls beyond the bound are refused, even if the server says that the others are gone", async () => {
  let started = 0;
  const release = Promise.withResolvers();
  const flood = Array.from({ length: MAX_CALLS + 10 }, (_, id) => `${call(id)}${id} gone\n`).join("");
  const sent = await feed([flood], () => (started++, release.promise));
  release.resolve(0);
  assert.equal(started, MAX_CALLS);
  assert.equal(sent.match(/calls running/g).length, 10);
});

Deno.test("a caller that acknowledges nothing is sent no more than its pipe holds", async () => {
  const sent = await feed([call(1), "\n", "\n"], (call) => call.print("out", "\\é".repeat(100_000)));
  assert.ok(sent.length > 4000 && sent.length < 8192, `${sent.length}`);
});

Deno.test("a server that reads nothing loses its channel", async () => {
  let chunks = 0;
  const flood = (function* () {
    while (++chunks < 1000) yield "1 gone\n".repeat(100_000);
  })();
  await feed(flood, forever, { write: () => new Promise(() => {}) });
  assert.ok(chunks < 30, `${chunks}`);
});

Deno.test("floods of every kind are survived under a cap on memory and time", async () => {
  const program = `
    import { FrameReader } from "${import.meta.resolve("../lib/host/frames.ts")}";
    import { Switchboard } from "${import.meta.resolve("./switchboard.ts")}";
    const bytes = (text) => new TextEncoder().encode(text);
    function* pour(start, end, megabytes) {
      yield bytes(start);
      while (megabytes--) yield new Uint8Array(1 << 20).fill(120);
      yield bytes(end);
    }
    function* flood() {
      yield* pour("an endless line", "\\n", 500);
      yield* pour("+1 9 1 call -\\n", "B1:\\n", 500);
      yield* pour("+1 9 2 data 0\\n", "B1:\\n", 500);
      for (let id = 10; id < 210; id++) {
        yield* pour("+1 6 " + id + " call -s\\n\\0name\\0B1:\\n+1 7340032 " + id + " data 0\\n", "B1:\\n", 7);
      }
    }
    const source = flood();
    let peak = 0;
    const reader = new FrameReader(async () => {
      await new Promise((resolve) => setImmediate(resolve));
      peak = Math.max(peak, Deno.memoryUsage().rss);
      return source.next().value;
    });
    const serve = (call) => new Promise((resolve) => call.signal.onabort = resolve);
    await new Switchboard({ reader, write: async () => {}, close() {} }, { boundary: "B", spool: 8 << 20, serve }).run();
    console.log(String(peak >> 20));`;
  const { stdout, stderr } = await run([Deno.execPath(), "eval", "--v8-flags=--max-old-space-size=100", program]);
  assert.ok(parseInt(stdout) < 500, `${stdout} MB ${stderr}`);
});
