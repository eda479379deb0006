// What a user waits for in a session: calls and keystrokes.
import { pause } from "../../lib/base/async.ts";
import { startLab } from "../../tests/lab/session.ts";
import { alternate, type Figure, median } from "./figures.ts";
import { logIn } from "./pty.ts";

export const ANSWER = "The answer.";

export function manyPrompts(count: number): Record<string, string> {
  const text = "---\ndescription: One of many\ninput:\n  schema:\n    path?: string\n---\nExplain:\n{{stdin}}\n";
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`my-prompt-${index}`, text]));
}

export async function timeLogin(command: string, env: Record<string, string>): Promise<number> {
  const start = performance.now();
  await using _ = await logIn(command, env);
  return performance.now() - start;
}

export async function measureLatency(): Promise<Figure[]> {
  await using lab = await startLab({ relay: { roundTrip: 40 }, client: { prompts: manyPrompts(100) }, script: ANSWER });
  const { env } = lab.client;
  // An empty command takes the one round trip that typing any command does.
  const inRoundTrips = (call: number, empty: number) => (call - empty) / empty;
  const firstCalls: number[] = [];
  for (let round = 0; round < 5; round++) {
    await using pty = await logIn("promptssh web1", env);
    await pause(1000);
    firstCalls.push(await alternate(1, () => pty.command("say it", ANSWER), () => pty.command(":"), inRoundTrips));
  }

  await using pty = await logIn("promptssh web1", env);
  await pty.command("say it", ANSWER);
  const later = (line: string) => alternate(31, () => pty.command(line, ANSWER), () => pty.command(":"), inRoundTrips);
  return [
    { name: "The first call, a second after login", value: median(firstCalls), unit: "round trips", target: 5 },
    { name: "A later call", value: await later("say it"), unit: "round trips", target: 1.3 },
    { name: "A call that reads piped stdin", value: await later("echo in | pass"), unit: "round trips", target: 1.6 },
  ];
}

export async function measureKeystrokes(): Promise<Figure[]> {
  await using lab = await startLab({ script: ANSWER, ssh: "max_tokens_per_hour = 1000000000" });
  await using plain = await logIn("ssh web1", lab.client.env);
  await using ours = await logIn("promptssh web1", lab.client.env);
  await ours.command("seq 1100000 >large; seq -f 'Mar  1 00:03:20 web1 app[7]: job %g done' 400000 >app.log");
  await ours.command("say it", ANSWER);
  const echo = (pty: typeof ours) => () => pause(5).then(() => pty.time("x", "x"));
  const lag = () => alternate(60, echo(ours), echo(plain), (ours, plain) => ours - plain);

  async function lagDuring(command: string): Promise<number> {
    const before = lab.provider.requests.length;
    await ours.command(`\x15touch busy; (while [ -e busy ]; do ${command} >answer 2>&1; done &)`);
    while (lab.provider.requests.length === before) await pause(10);
    const value = await lag();
    await ours.command("\x15rm busy");
    return value;
  }
  const row = (name: string, value: number) => ({ name, value, unit: "ms over ssh", target: 0.5 });
  return [
    row("Keystroke echo, on loopback", await lag()),
    row("The same during 8 MB calls", await lagDuring("pass <large")),
    row("The same during digests", await lagDuring("analyze-logs --path app.log </dev/null")),
  ];
}
