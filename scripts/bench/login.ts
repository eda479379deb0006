// From typing the command until the shell's prompt. Run as a program, this measures it over packets.ts.
import { startLab } from "../../tests/lab/session.ts";
import { alternate, type Figure } from "./figures.ts";
import { manyPrompts, timeLogin } from "./latency.ts";
import { delayPackets, FAR_ADDRESS } from "./packets.ts";

const ROUND_TRIP = 40;

async function loginRatios(link: "relay" | "packets"): Promise<Figure[]> {
  const figures: Figure[] = [];
  const relay = link === "relay" ? { roundTrip: ROUND_TRIP } : undefined;
  const sshConfig = relay ? "" : `HostName ${FAR_ADDRESS}\nStrictHostKeyChecking accept-new\n`;
  for (const [count, target] of [[0, 1.1], [100, 1.15]] as const) {
    await using lab = await startLab({ relay, client: { sshConfig, prompts: manyPrompts(count) } });
    const { env } = lab.client;
    await timeLogin("promptssh web1", env);
    const value = await alternate(15, () => timeLogin("promptssh web1", env), () => timeLogin("ssh web1", env));
    const name = `Login with ${count || "the built-in"} prompts, ${relay ? "by the relay" : "packets delayed"}`;
    figures.push({ name, value, unit: "× ssh", target });
  }
  return figures;
}

export async function measureLogin(): Promise<Figure[]> {
  const relayed = await loginRatios("relay");
  const args = ["--net", Deno.execPath(), "run", "-A", "--quiet", import.meta.filename!];
  const { success, stdout } = await new Deno.Command("unshare", { args, stderr: "inherit" }).output();
  if (success) return [...relayed, ...JSON.parse(new TextDecoder().decode(stdout))];
  console.error("bench: delaying packets needs root, /dev/net/tun and ip, so only the relay was measured");
  return relayed;
}

if (import.meta.main) {
  await delayPackets(ROUND_TRIP);
  console.log(JSON.stringify(await loginRatios("packets")));
  Deno.exit();
}
