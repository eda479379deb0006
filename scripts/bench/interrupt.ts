// How long an upload keeps the shell from the user who has given up on it.
import { pause } from "../../lib/base/async.ts";
import { startLab } from "../../tests/lab/session.ts";
import type { Figure } from "./figures.ts";
import { logIn, PROMPT } from "./pty.ts";

export async function measureInterrupt(): Promise<Figure[]> {
  await using lab = await startLab({ relay: { roundTrip: 40, bitsPerSecond: 1_000_000 } });
  await using pty = await logIn("promptssh web1", lab.client.env);
  await pty.command("seq 900000 >large; say it", "said it");
  const times: number[] = [];
  for (const milliseconds of [300, 1000, 3000, 6000]) {
    await pty.time("pass <large\r", "\n");
    await pause(milliseconds);
    times.push(await pty.time("\x03", PROMPT));
  }
  const name = "Ctrl-C in a 6 MB upload at 1 Mbit/s, at its worst";
  return [{ name, value: Math.max(...times) / 1000, unit: "s to the prompt", target: 2 }];
}
