// Requests to the ssh master: more sessions and forwards on the connection that is already authenticated.
import { within } from "../lib/base/async.ts";
import { Failure } from "../lib/base/failure.ts";
import { pack } from "../lib/base/pack.ts";
import { remoteCommand } from "../lib/base/sh.ts";
import { FrameReader } from "../lib/host/frames.ts";
import enter from "../shell/channel/enter.sh" with { type: "text" };
import type { Link, Master } from "./channel.ts";

const REFUSED_SESSION = /channel \d+: open failed: (?:connect failed|administratively prohibited): open failed\r?\n/;
const REFUSED_FORWARD = /mux_confirm_remote_forward: remote port forwarding failed for listen .*\r?\n/;
/** How much the server's start-up files may print before link.sh greets. */
const NOISE_LIMIT = 1 << 20;
const GRACE_MS = 2000;

/** Without `ProxyCommand=false`, a refused request would silently become a second login. */
function muxArgs({ controlPath }: Master, ...args: string[]): string[] {
  return ["-F", "/dev/null", "-S", controlPath.replaceAll("%", "%%"), "-o", "ProxyCommand=false", ...args];
}

/** A background session that runs link.sh. */
export function openSession(route: Master): Promise<Link> {
  return route.quietly(REFUSED_SESSION, async () => {
    route.signal.throwIfAborted();
    const child = new Deno.Command("ssh", {
      args: muxArgs(route, "-T", "server", remoteCommand(pack(enter), `link:${route.directory}`)),
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
    }).spawn();
    // A session that opens as the user's closes is given the same channel number. If its client has gone by the time
    // it exits, the master takes its status for the user's. So one that has not greeted may first end by itself.
    let greeted = false;
    const link = linkOver(child.stdout, child.stdin, () => {
      if (greeted) child.kill();
      else within(GRACE_MS, child.status).then(() => child.kill()).catch(() => {});
    });
    route.signal.addEventListener("abort", link.close);
    child.status.then(() => route.signal.removeEventListener("abort", link.close));
    greeted = await greets(link, route);
    if (greeted) return link;
    link.close();
    const refused = (await child.status).code === 255;
    throw new Failure(refused ? "the server refuses a second session" : "a second session did not reach the first");
  });
}

/** Forwards `remote` on the server to a socket here. Gives what ssh printed: the port, if the server chose it. */
export function addForward(route: Master, remote: string, socket: string): Promise<string> {
  return route.quietly(REFUSED_FORWARD, async () => {
    const { success, stdout } = await control(route, "forward", `${remote}:${socket}`);
    if (!success) throw new Failure(`the server refuses to forward a ${remote.startsWith("/") ? "socket" : "port"}`);
    return new TextDecoder().decode(stdout).trim();
  });
}

/** The connection that was made through the forward stays. */
export async function cancelForward(route: Master, remote: string, socket: string): Promise<void> {
  await control(route, "cancel", `${remote}:${socket}`);
}

function control(route: Master, request: string, forward: string): Promise<Deno.CommandOutput> {
  const args = muxArgs(route, "-O", request, "-R", forward, "server");
  return new Deno.Command("ssh", { args, stdin: "null", stderr: "null" }).output();
}

export function linkOver(from: ReadableStream<Uint8Array>, to: WritableStream<Uint8Array>, stop: () => void): Link {
  const [source, sink] = [from.getReader(), to.getWriter()];
  return {
    reader: new FrameReader(() => source.read().then(({ value }) => value, () => undefined)),
    write: (data) => sink.write(data),
    close() {
      try {
        stop();
      } catch {
        // It has ended by itself.
      }
      sink.abort().catch(() => {});
      source.cancel().catch(() => {});
    },
  };
}

/** Skips whatever start-up files print, up to link.sh's greeting. */
export function greets(link: Link, { nonce }: Master): Promise<boolean> {
  let noise = 0;
  return link.reader.until(new TextEncoder().encode(`link ${nonce}\n`), (chunk) => {
    if ((noise += chunk.length) > NOISE_LIMIT) throw new Error("too much noise");
  }).catch(() => false);
}
