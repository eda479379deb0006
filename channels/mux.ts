// Requests to the user's own ssh, which is the master of the connection.
import { swallow } from "../lib/base/debug.ts";
import { Failure } from "../lib/base/failure.ts";
import { FrameReader } from "../lib/host/frames.ts";
import { captureSsh, type SshOutput } from "../lib/ssh/spawn.ts";
import type { Link, Master } from "./channel.ts";
import { readLine } from "./messages.ts";

const REFUSED_FORWARD = /mux_confirm_remote_forward: remote port forwarding failed for listen .*\r?\n/;
/** How much the server's start-up files may print before link.sh greets. */
const NOISE_LIMIT = 1 << 20;

/** ssh on this machine stands in the way, where the caller would blame the server. */
export class MasterFailure extends Failure {}

/** Without `ProxyCommand=false`, a refused request would silently become a second login. */
export function muxArgs({ controlPath }: Master, ...args: string[]): string[] {
  return ["-F", "/dev/null", "-S", controlPath.replaceAll("%", "%%"), "-o", "ProxyCommand=false", ...args];
}

/** Forwards `remote` on the server to a socket here. Gives what ssh printed: the port, if the server chose it. */
export function addForward(master: Master, remote: string, socket: string): Promise<string> {
  return master.quietly(REFUSED_FORWARD, async () => {
    const { success, stdout, stderr } = await control(master, "forward", `${remote}:${socket}`);
    if (stderr.startsWith("Control socket connect")) {
      throw new MasterFailure("ssh's control socket on your machine is gone", { hint: "log in again" });
    }
    if (stderr.includes("Master refused")) {
      throw new MasterFailure("ssh on your machine was not allowed to share its connection", {
        hint: "with ControlMaster ask or autoask, your SSH_ASKPASS must say yes",
      });
    }
    if (!success) throw new Failure(`the server refuses to forward a ${remote.startsWith("/") ? "socket" : "port"}`);
    return stdout.trim();
  });
}

/** The connection that was made through the forward stays. */
export async function cancelForward(master: Master, remote: string, socket: string): Promise<void> {
  await control(master, "cancel", `${remote}:${socket}`);
}

function control(master: Master, request: string, forward: string): Promise<SshOutput> {
  return captureSsh(muxArgs(master, "-O", request, "-R", forward, "server"));
}

export function linkOver(from: ReadableStream<Uint8Array>, to: WritableStream<Uint8Array>, stop: () => void): Link {
  const [source, sink] = [from.getReader(), to.getWriter()];
  return {
    reader: new FrameReader(() => source.read().then(({ value }) => value, swallow)),
    write: (data) => sink.write(data),
    close() {
      // Each of these fails if the link has ended by itself.
      Promise.try(stop).catch(swallow);
      sink.abort().catch(swallow);
      source.cancel().catch(swallow);
    },
  };
}

/**
 * Skips whatever start-up files print, up to link.sh's greeting. `cooked` is a terminal that changes line ends, and so
 * cannot carry a link. Undefined if the link ends first.
 */
export async function greeting(link: Link, { nonce }: Master): Promise<"raw" | "cooked" | undefined> {
  let noise = 0;
  const found = await link.reader.until(new TextEncoder().encode(`link ${nonce}`), (chunk) => {
    if ((noise += chunk.length) > NOISE_LIMIT) throw new Failure("too much noise");
  }).catch(swallow);
  if (found) return await readLine(link.reader) === "" ? "raw" : "cooked";
}
