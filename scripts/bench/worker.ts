// The worker's speed against a real sshd. Each figure is the median of ratios to a baseline taken just before.
import { randomBytes } from "node:crypto";
import { flush } from "../../lib/store/writer.ts";
import { openToolbox } from "../../lib/tools/toolbox.ts";
import { connectTo, sh } from "../../tests/hosts/fixture.ts";
import { request, workspaceOf } from "../../tests/hosts/policy.ts";
import { makeClient } from "../../tests/lab/client.ts";
import { startRelay } from "../../tests/lab/relay.ts";
import { startServer } from "../../tests/lab/server.ts";
import { alternate, type Figure, timed } from "./figures.ts";

const ROUND_TRIP_MS = 40;
const CONFIG = "listen 80;\n" + "# a line of an ordinary configuration file\n".repeat(100);
const BULK = randomBytes(8 * 1024 * 1024);

export async function measureWorker(): Promise<Figure[]> {
  await using server = await startServer({ files: { "etc/site.conf": CONFIG, bulk: BULK } });
  await using relay = await startRelay(server, { roundTrip: ROUND_TRIP_MS });
  await using client = makeClient({ servers: { near: server, far: relay } });
  await using far = await connectTo(client, { name: "far" });
  await using near = await connectTo(client, { name: "near" });
  await using echo = await openEcho(client.home);
  // Calls go through approval and the log, as a model's do.
  Deno.env.set("XDG_STATE_HOME", `${client.home}/state`);
  const place = workspaceOf(await openToolbox(far), "ask");
  async function call(name: string, args: object): Promise<void> {
    const { failed, text } = await request(place, name, args as never, "yes");
    if (failed) throw new Error(text);
  }

  const path = "etc/site.conf";
  let port = 80;
  const tools: [name: string, target: number, args: () => object][] = [
    ["read", 1.4, () => ({ path })],
    ["bash that is approved", 1.4, () => ({ command: "export SEEN=yes" })],
    ["bash that only looks", 1.4, () => ({ command: "uptime" })],
    ["bash that only looks, at a file", 1.4, () => ({ command: `head -n 1 ${path}` })],
    ["ls", 1.4, () => ({ path: "etc" })],
    ["find", 1.4, () => ({ pattern: "*.conf", path: "etc" })],
    ["grep", 1.4, () => ({ pattern: "listen", path: "etc" })],
    [
      "edit of a file just read or written",
      2.5,
      () => ({ path, edits: [{ oldText: `listen ${port};`, newText: `listen ${++port};` }] }),
    ],
    ["write of another file", 2.5, () => ({ path: `etc/${++port % 2}.conf`, content: `${CONFIG}# ${port}\n` })],
  ];
  const figures: Figure[] = [];
  for (const [name, target, args] of tools) {
    const value = await alternate(
      21,
      () => timed(() => call(name.split(" ")[0], args())),
      () => timed(echo.once),
    );
    figures.push({ name: `Warm ${name}`, value, unit: "round trips", target });
  }

  const building = call("bash", { command: "until [ -e built ]; do sleep 0.2; done" });
  const passing = await alternate(21, () => timed(() => call("read", { path })), () => timed(echo.once));
  figures.push({ name: "A read while a command runs", value: passing, unit: "round trips", target: 2 });
  Deno.writeTextFileSync(`${server.home}/built`, "");
  await building;
  await flush();

  const transfers = [
    ["from", () => sh(near, "cat bulk"), () => client.sh("ssh near cat bulk >/dev/null")],
    ["to", () => sh(near, "cat >copy", { stdin: BULK }), () => client.sh(`ssh near 'cat >copy' <${server.home}/bulk`)],
  ] as const;
  for (const [direction, ours, baseline] of transfers) {
    const value = await alternate(7, () => timed(ours), () => timed(baseline));
    figures.push({ name: `8 MB ${direction} the worker, on loopback`, value, unit: "× ssh cat", target: 2 });
  }
  return figures;
}

/** One round trip as ssh gives it: a byte through `cat` on an open session. */
async function openEcho(home: string) {
  const child = new Deno.Command(`${home}/bin/ssh`, { args: ["far", "cat"], stdin: "piped", stdout: "piped" }).spawn();
  const [input, output] = [child.stdin.getWriter(), child.stdout.getReader()];
  const once = () => Promise.all([input.write(new Uint8Array(1)), output.read()]);
  await once();
  return { once, [Symbol.asyncDispose]: () => input.close().then(() => child.status).then(() => {}) };
}

if (import.meta.main) console.table(await measureWorker());
