// analyze-logs on a 300 MB log in a session, against a real sshd on loopback, beside `ssh cat`.
import { setImmediate } from "node:timers/promises";
import { startDigest } from "../../lib/digest/digest.ts";
import { makeClient } from "../../tests/lab/client.ts";
import { makeLog, OOM } from "../../tests/lab/logs.ts";
import { startProvider } from "../../tests/lab/provider.ts";
import { startServer } from "../../tests/lab/server.ts";
import { type Figure, median, timed } from "./figures.ts";
import { residentMegabytes } from "./footprint.ts";

const MEGABYTE = 1024 * 1024;
const ROUNDS = 3;

export async function measureDigest(): Promise<Figure[]> {
  await using provider = startProvider(({ text }) => text.includes("Out of memory: Killed") ? "found" : "lost");
  await using server = await startServer();
  await using client = makeClient({ server, config: provider.config });
  writeLog(`${server.home}/large.log`, 300 * MEGABYTE);
  writeLog(`${server.home}/small.log`, 30 * MEGABYTE);

  let peak = 0;
  async function analyze(flags: string): Promise<void> {
    const child = new Deno.Command(client.program, {
      args: ["web1", `analyze-logs ${flags}`],
      env: client.env,
      clearEnv: true,
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const watch = setInterval(() => {
      try {
        peak = Math.max(peak, residentMegabytes(child.pid));
      } catch { /* It has just ended. */ }
    }, 200);
    const { stdout, stderr } = await child.output().finally(() => clearInterval(watch));
    if (new TextDecoder().decode(stdout) !== "found\n") {
      throw new Error(`no digest: ${new TextDecoder().decode(stderr)}`);
    }
  }

  const timeOf = (flags: string) => timed(() => analyze(flags));
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const cat = await timed(() => client.sh("ssh web1 cat large.log >/dev/null", {}));
    const [file, piped] = [await timeOf("--path large.log"), await timeOf("<large.log")];
    rounds.push({ file: file / cat, piped: piped / cat, growth: file / await timeOf("--path small.log") });
  }
  const narrow = await timeOf("--path large.log --since '2025-03-01 00:26' --until 00:26");
  const cats = await timed(() => client.sh("ssh web1 cat large.log >/dev/null", {}));
  return [
    {
      name: "analyze-logs --path, 300 MB",
      value: median(rounds.map(({ file }) => file)),
      unit: "× ssh cat",
      target: 8,
    },
    {
      name: "analyze-logs on stdin, 300 MB",
      value: median(rounds.map(({ piped }) => piped)),
      unit: "× ssh cat",
      target: 8,
    },
    { name: "analyze-logs, a minute of a 300 MB log", value: narrow / cats, unit: "× ssh cat", target: 1 },
    {
      name: "the digest's longest turns (99th percentile)",
      value: await longestTurns(server.home),
      unit: "ms",
      target: 10,
    },
    { name: "analyze-logs, peak memory", value: peak, unit: "MB", target: 200 },
    {
      name: "analyze-logs, 10 × the input",
      value: median(rounds.map(({ growth }) => growth)),
      unit: "× the time",
      target: 11,
    },
  ];
}

/** How long the digest keeps the event loop from other work. */
async function longestTurns(home: string): Promise<number> {
  const log = Deno.readFileSync(`${home}/small.log`);
  const turns: number[] = [];
  const writer = startDigest();
  let isDone = false;
  const work = writer.write(log).then(writer.finish).finally(() => isDone = true);
  while (!isDone) turns.push(await timed(() => setImmediate()));
  await work;
  return turns.sort((a, b) => a - b)[Math.floor(turns.length * 0.99)]!;
}

function writeLog(path: string, size: number): void {
  for (let seed = 1, written = 0; written < size; seed++) {
    const part = makeLog(
      "syslog",
      20_000,
      seed === 5 ? { 7: OOM.replace("00:03:20", "00:26:40") } : {},
      seed,
      20_000 * (seed - 1),
    );
    Deno.writeTextFileSync(path, part, { append: true });
    written += part.length;
  }
}

if (import.meta.main) console.table(await measureDigest());
