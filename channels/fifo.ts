import { pause, within } from "../lib/base/async.ts";
import { debug, swallow } from "../lib/base/debug.ts";
import { Failure } from "../lib/base/failure.ts";
import { pack } from "../lib/base/pack.ts";
import { remoteCommand } from "../lib/base/sh.ts";
import { spawnSsh } from "../lib/ssh/spawn.ts";
import { openRawInput } from "../lib/terminal/pty.ts";
import enter from "../shell/channel/enter.sh" with { type: "text" };
import reset from "../shell/reset.sh" with { type: "text" };
import type { Channel, Link, Master } from "./channel.ts";
import { greeting, linkOver, muxArgs } from "./mux.ts";

const REFUSED_SESSION = /channel \d+: open failed: (?:connect failed|administratively prohibited): open failed\r?\n/;
const GRACE_MS = 2000;
/** Callers wait as long for slow start-up files. */
const START_UP_MS = 60_000;
/** A forced command that takes longer is asking for something, which nobody can see. */
const FORCED_MS = 4000;

/**
 * A second session, whose stdin and stdout are the link. It needs no forwarding and no program on the server. Beside a
 * terminal it has one too: from OpenSSH 10.1, a session without one ends the padding of keystrokes for the whole connection.
 */
export const fifo: Channel = (master) => openSession(master, master.terminal);

/** A session that runs link.sh. */
export function openSession(master: Master, terminal: boolean): Promise<Link> {
  return master.quietly(REFUSED_SESSION, async () => {
    master.signal.throwIfAborted();
    const { child, input } = startSession(master, terminal);
    // A session that opens as the user's closes is given the same channel number. If its client has gone by the time
    // it exits, the master takes its status for the user's. So one that has not greeted may first end by itself.
    let greeted: "raw" | "cooked" | undefined = undefined;
    const link = linkOver(child.stdout, input, async () => {
      if (!greeted) await within(GRACE_MS, child.status);
      child.kill();
    });
    master.signal.addEventListener("abort", link.close);
    child.status.then(() => master.signal.removeEventListener("abort", link.close));

    const answered = new AbortController();
    const patience = pause(master.forced ? FORCED_MS : START_UP_MS, answered.signal).then(() => "late" as const);
    const outcome = await Promise.race([greeting(link, master), patience]).finally(() => answered.abort());
    if (outcome !== "late") greeted = outcome;
    if (outcome === "raw") return link;
    link.close();
    if (outcome === "cooked" && terminal) {
      debug("channel: the server ignores a terminal's modes, so the second session has none");
      await child.status;
      return openSession(master, false);
    }
    if (outcome !== "late" && (await child.status).code === 255) {
      throw new Failure("the server refuses a second session");
    }
    throw new Failure(
      master.forced
        ? "the server's forced command does not let a second session through"
        : "a second session did not get past the shell's start-up files",
    );
  });
}

function startSession(
  master: Master,
  terminal: boolean,
): { child: Deno.ChildProcess; input: WritableStream<Uint8Array> } {
  const command = remoteCommand(pack(reset, enter), `link:${master.directory}`);
  const start = (stdin: "inherit" | "piped", ...options: string[]) =>
    spawnSsh(muxArgs(master, ...options, "server", command), { stdin, stdout: "piped", stderr: "null" });
  try {
    // ssh gives the server's terminal the modes of its own stdin, so it is raw without stty.
    const raw = terminal ? openRawInput() : undefined;
    if (raw) return { child: raw.attach((stdin) => start(stdin, "-tt", "-e", "none")), input: raw.writable };
  } catch (error) {
    swallow(error);
  }
  const child = start("piped", "-T");
  return { child, input: child.stdin };
}
