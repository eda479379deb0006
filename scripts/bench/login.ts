// From typing the command until the shell's prompt. Run as a program, this measures it over packets.ts.
import { startLab } from "../../tests/lab/session.ts";
import { alternate, type Figure } from "./figures.ts";
import { manyPrompts, timeLogin } from "./latency.ts";
import { delayPackets, FAR_ADDRESS } from "./packets.ts";

const ROUND_TRIP = 40;
/** The least that a wrapper on Deno can do: it asks ssh for the host's settings, and logs in. */
const BARE_WRAPPER = `await new Deno.Command("ssh", { args: ["-G", "web1"] }).output();
await new Deno.Command("ssh", { args: ["web1"] }).spawn().status;`;

async function loginRatios(link: "relay" | "packets"): Promise<Figure[]> {
  const figures: Figure[] = [];
  const relay = link === "relay" ? { roundTrip: ROUND_TRIP } : undefined;
  const sshConfig = relay ? "" : `HostName ${FAR_ADDRESS}\nStrictHostKeyChecking accept-new\n`;
  for (const [count, target] of [[0, 1.1], [100, 1.15]] as const) {
    await using lab = await startLab({ relay, client: { sshConfig, prompts: manyPrompts(count) } });
    const { env } = lab.client;
    const measure = async (name: string, command: string, target?: number) => {
      await timeLogin(command, env);
      const value = await alternate(15, () => timeLogin(command, env), () => timeLogin("ssh web1", env));
      figures.push({ name: `${name}, ${relay ? "by the relay" : "packets delayed"}`, value, unit: "× ssh", target });
    };
    await measure(`Login with ${count || "the built-in"} prompts`, "promptssh web1", target);
    if (count === 0) continue;
    Deno.writeTextFileSync(`${env.HOME}/bare.js`, BARE_WRAPPER);
    await measure("A bare wrapper on Deno", `${Deno.execPath()} run -A --no-config ${env.HOME}/bare.js`);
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
