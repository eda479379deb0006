// What a terminal of ours costs a flood of output, and how soon the key's dialog is there.
import { pause } from "../../lib/base/async.ts";
import { makeLog } from "../../tests/lab/logs.ts";
import { startLab } from "../../tests/lab/session.ts";
import { alternate, type Figure, median, timed } from "./figures.ts";
import { logIn, type Pty } from "./pty.ts";

const FLOOD = "for n in $(seq 20); do cat five; done";

export async function measureScreen(): Promise<Figure[]> {
  const five = makeLog("syslog", 60_000).slice(0, 5_000_000);
  await using lab = await startLab({ server: { files: { five } } });
  const { env } = lab.client;
  await using plain = await logIn("ssh web1", env);
  await using ours = await logIn("promptssh web1", env);
  const flood = await alternate(3, () => ours.command(FLOOD), () => plain.command(FLOOD));

  // Each in a session of its own, since the first opening loads the dialog.
  const openings: Record<"fresh" | "flooded" | "counted", number[]> = { fresh: [], flooded: [], counted: [] };
  for (let round = 0; round < 6; round++) {
    await using pty = await logIn("promptssh web1", env);
    await (round % 2 ? pty.command(FLOOD) : pause(500));
    const { open, counted } = await openDialog(pty);
    openings[round % 2 ? "flooded" : "fresh"].push(open);
    if (round % 2) openings.counted.push(counted);
  }
  return [
    { name: "100 MB of output to the terminal, on loopback", value: flood, unit: "× ssh", target: 1.3 },
    { name: "The dialog opens", value: median(openings.fresh), unit: "ms", target: 150 },
    { name: "The same after 100 MB of output", value: median(openings.flooded), unit: "ms", target: 150 },
    { name: "It has then named the model and the lines", value: median(openings.counted), unit: "ms", target: 400 },
  ];
}

async function openDialog(pty: Pty): Promise<{ open: number; counted: number }> {
  const open = await pty.time("\x1d", "Esc leaves");
  const counted = open + await timed(() => pty.expect("will get"));
  await pty.time("\x1b", "\x1b[?1049l");
  return { open, counted };
}
