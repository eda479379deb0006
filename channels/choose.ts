import { debug } from "../lib/base/debug.ts";
import { Failure, isBug, messageOf } from "../lib/base/failure.ts";
import type { ChannelName } from "../lib/config/hosts.ts";
import type { Channel, Link, Master } from "./channel.ts";
import { fifo } from "./fifo.ts";
import { MasterFailure } from "./mux.ts";
import { port } from "./port.ts";
import { socket } from "./socket.ts";

export type ConcreteChannel = Exclude<ChannelName, "auto">;

export const CHANNELS: Readonly<Record<ConcreteChannel, Channel>> = {
  fifo,
  nc: port("nc"),
  bashtcp: port("bashtcp"),
  socat: socket,
};

/**
 * The channels to try, in order. The ports need a second session too, so where fifo fails only the socket can help. A
 * forced command would run again for a second session, and might push a second factor or start another recording.
 */
export function channelsToTry(wanted: ChannelName, { forced }: Pick<Master, "forced">): ConcreteChannel[] {
  return wanted !== "auto" ? [wanted] : forced ? ["socat", "fifo"] : ["fifo", "socat"];
}

/** `first` is the one that worked before. */
export async function openChannel(
  wanted: ChannelName,
  master: Master,
  first?: ConcreteChannel,
): Promise<{ name: ConcreteChannel; link: Link }> {
  const reasons: string[] = [];
  for (const name of new Set([...first ? [first] : [], ...channelsToTry(wanted, master)])) {
    master.signal.throwIfAborted();
    const start = performance.now();
    const time = () => `after ${Math.round(performance.now() - start)} ms`;
    try {
      const link = await CHANNELS[name](master);
      debug(`channel: ${name} opened ${time()}`);
      return { name, link };
    } catch (error) {
      if (isBug(error) || error instanceof MasterFailure) throw error;
      debug(`channel: ${name} failed ${time()}: ${messageOf(error)}`);
      reasons.push(messageOf(error));
    }
  }
  throw new Failure(
    `${wanted === "auto" ? "no channel can" : `the ${wanted} channel cannot`} work: ${reasons.join(", and ")}`,
    {
      hint: wanted === "auto" ? undefined : 'set channel = "auto" under [[ssh]] in config.toml',
    },
  );
}
