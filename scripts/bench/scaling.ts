// Ten times the input, the prompts or the hosts, on loopback.
import { makeClient } from "../../tests/lab/client.ts";
import { startLab } from "../../tests/lab/session.ts";
import { alternate, type Figure, timed } from "./figures.ts";
import { ANSWER, manyPrompts, timeLogin } from "./latency.ts";
import { logIn } from "./pty.ts";

export async function measureScaling(): Promise<Figure[]> {
  const options = { script: ANSWER, ssh: "max_tokens_per_hour = 1000000000" };
  await using few = await startLab({ ...options, client: { prompts: manyPrompts(100) } });
  await using many = await startLab({ ...options, client: { prompts: manyPrompts(1000) } });
  const login = (lab: typeof few) => () => timeLogin("promptssh web1", lab.client.env);
  const prompts = await alternate(7, login(many), login(few));

  await using pty = await logIn("promptssh web1", few.client.env);
  await pty.command(
    "yes 'Jan 1 00:00:00 web1 app[1]: a line of a log' | head -c 8000000 >large; head -c 800000 large >small",
  );
  const input = await alternate(7, () => pty.command("pass <large", ANSWER), () => pty.command("pass <small", ANSWER));

  const names = Array.from({ length: 50 }, (_, index) => `node${index}`);
  await using client = makeClient({
    servers: Object.fromEntries(names.map((name) => [name, few.server])),
    config: few.provider.config,
    prompts: { uptime: '{{exec "uptime"}}' },
  });
  const fleet = (count: number) => () =>
    timed(async () => {
      const { status, stderr } = await client.run([
        "run",
        "uptime",
        ...names.slice(0, count).flatMap((name) => ["--ssh-dest", name]),
      ]);
      if (status !== 0) throw new Error(stderr);
    });
  const hosts = await alternate(3, fleet(50), fleet(5));
  return [
    { name: "A call with 8 MB, against 0.8 MB", value: input, unit: "× the time", target: 11 },
    { name: "Login with 1,000 prompts, against 100", value: prompts, unit: "× the time", target: 11 },
    { name: "A prompt on 50 hosts, against 5", value: hosts, unit: "× the time", target: 11 },
  ];
}
