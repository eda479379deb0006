// What a user waits for: login, calls and keystrokes.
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
  await timeLogin("promptssh web1", env);
  const login = await alternate(15, () => timeLogin("promptssh web1", env), () => timeLogin("ssh web1", env));

  const firstCalls: number[] = [];
  for (let round = 0; round < 5; round++) {
    await using pty = await logIn("promptssh web1", env);
    await pause(1000);
    const times: number[] = [];
    while (times.length < 6) times.push(await pty.command("say it", ANSWER));
    firstCalls.push(times[0]! - median(times.slice(1)));
  }

  await using pty = await logIn("promptssh web1", env);
  await pause(1000);
  // An empty command takes the one round trip that typing any command does.
  const roundTrips = (line: string) =>
    alternate(31, () => pty.command(line, ANSWER), () => pty.command(":"), (call, empty) => (call - empty) / empty);
  return [
    { name: "Login with 100 prompts", value: login, unit: "× ssh", target: 1.15 },
    { name: "A prompt call", value: await roundTrips("say it"), unit: "round trips", target: 1.4 },
    {
      name: "A call that reads piped stdin",
      value: await roundTrips("echo in | pass"),
      unit: "round trips",
      target: 1.6,
    },
    { name: "The first call, a second after login", value: median(firstCalls), unit: "ms over later ones", target: 30 },
  ];
}

export async function measureKeystrokes(): Promise<Figure[]> {
  await using lab = await startLab({ script: ANSWER, ssh: "max_tokens_per_hour = 1000000000" });
  await using plain = await logIn("ssh web1", lab.client.env);
  await using ours = await logIn("promptssh web1", lab.client.env);
  await ours.command("seq 1100000 >large; say it", ANSWER);
  const echo = (pty: typeof ours) => () => pause(5).then(() => pty.time("x", "x"));
  const lag = () => alternate(60, echo(ours), echo(plain), (ours, plain) => ours - plain);

  const idle = await lag();
  await ours.command("\x15(while [ -e large ]; do pass <large >answer; done &)");
  while (lab.provider.requests.length < 2) await pause(10);
  const busy = await lag();
  await ours.command("\x15rm large");
  return [
    { name: "Keystroke echo, on loopback", value: idle, unit: "ms over ssh", target: 1 },
    { name: "The same during 8 MB calls", value: busy, unit: "ms over ssh", target: 1 },
  ];
}
