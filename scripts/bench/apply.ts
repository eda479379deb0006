// `fix-config --apply` of a large file over a slow link, without the time that the person takes to say yes.
import { pause } from "../../lib/base/async.ts";
import { startLab } from "../../tests/lab/session.ts";
import { alternate, type Figure } from "./figures.ts";
import { logIn, PROMPT } from "./pty.ts";

const FILE = "port = 0\n" + "# a line of an ordinary configuration file\n".repeat(2400);

export async function measureApply(): Promise<Figure[]> {
  const script = (_: unknown, index: number) =>
    `<<<<<<< SEARCH\nport = ${index}\n=======\nport = ${index + 1}\n>>>>>>> REPLACE`;
  await using lab = await startLab({ server: { files: { "app.conf": FILE } }, relay: { roundTrip: 300 }, script });
  await using pty = await logIn("promptssh web1", lab.client.env);

  async function apply(): Promise<number> {
    await pty.time("fix-config --path app.conf --apply #", " #");
    const untilAsked = await pty.time("\r", "[y/N] ");
    await pause(500);
    const untilWritten = await pty.time("y\r", "wrote app.conf");
    await pty.expect(PROMPT);
    return untilAsked + untilWritten;
  }
  await apply();
  // Each of the two keys takes the round trip that any key does.
  const value = await alternate(3, apply, () => pty.command(":"), (ours, empty) => ours / empty - 2);
  return [{ name: "Applying a 100 KB file at 300 ms", value, unit: "round trips", target: 8 }];
}

if (import.meta.main) console.table(await measureApply());
