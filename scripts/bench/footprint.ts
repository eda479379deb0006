// What a session holds: when idle, and after many calls.
import { pause } from "../../lib/base/async.ts";
import { startLab } from "../../tests/lab/session.ts";
import type { Figure } from "./figures.ts";
import { ANSWER, manyPrompts } from "./latency.ts";
import { logIn } from "./pty.ts";

function statusField(path: string, name: string): number {
  return Number(Deno.readTextFileSync(`${path}/status`).match(new RegExp(`^${name}:\\s+(\\d+)`, "m"))![1]);
}

export function residentMegabytes(pid: number): number {
  return statusField(`/proc/${pid}`, "VmRSS") / 1024;
}

function ticks(pid: number): number {
  const [user, system] = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1]!.split(" ").slice(11, 13);
  return Number(user) + Number(system);
}

export async function measureFootprint(): Promise<Figure[]> {
  const ssh = "max_calls_per_minute = 1000000";
  await using lab = await startLab({ script: ANSWER, ssh, client: { prompts: manyPrompts(100) } });
  await using pty = await logIn("promptssh web1", lab.client.env);
  const { pid } = pty;
  const fresh = await pause(2000).then(() => residentMegabytes(pid));
  await pty.command("echo in | pass", ANSWER);
  // V8 collects once, about half a minute after the last work.
  await pause(45_000);
  const [idle, before] = [residentMegabytes(pid), ticks(pid)];
  await pause(10_000);
  const cpu = ticks(pid) - before;

  async function afterCalls(count: number) {
    await pty.command(`for i in $(seq ${count}); do echo in | pass || break; done | grep -c answer`, `${count}\r\n`);
    lab.provider.requests.length = 0;
    await pause(3000);
    const files = (await lab.server.exec(`find ${lab.server.tmp}; ps -u ${lab.server.user}`)).stdout.split("\n").length;
    return { memory: residentMegabytes(pid), held: files + [...Deno.readDirSync(`/proc/${pid}/fd`)].length };
  }
  const [early, late] = [await afterCalls(2000), await afterCalls(8000)];
  return [
    { name: "An idle session", value: fresh, unit: "MB", target: 100 },
    { name: "An idle session, after a call", value: idle, unit: "MB", target: 100 },
    { name: "Its processor time in 10 s", value: cpu * 10, unit: "ms", target: 0 },
    { name: "Memory from call 2,000 to call 10,000", value: late.memory - early.memory, unit: "MB more", target: 0 },
    { name: "Files, processes and descriptors, the same", value: late.held - early.held, unit: "more", target: 0 },
  ];
}
