import { Failure, messageOf } from "../lib/base/failure.ts";
import type { ChannelName } from "../lib/config/hosts.ts";
import type { Channel, Link, Master } from "./channel.ts";
import { fifo } from "./fifo.ts";
import { port } from "./port.ts";
import { socket } from "./socket.ts";

export type ConcreteChannel = Exclude<ChannelName, "auto">;

export const CHANNELS: Readonly<Record<ConcreteChannel, Channel>> = {
  fifo,
  nc: port("nc"),
  bashtcp: port("bashtcp"),
  socat: socket,
};

/** The ports need a second session too, so where fifo fails only the socket can help. */
export const AUTOMATIC: readonly ConcreteChannel[] = ["fifo", "socat"];

export async function openChannel(wanted: ChannelName, route: Master): Promise<{ name: ConcreteChannel; link: Link }> {
  const reasons: string[] = [];
  for (const name of wanted === "auto" ? AUTOMATIC : [wanted]) {
    route.signal.throwIfAborted();
    try {
      return { name, link: await CHANNELS[name](route) };
    } catch (error) {
      reasons.push(messageOf(error));
    }
  }
  throw new Failure(`the ${wanted} channel cannot work: ${reasons.join(", and ")}`, {
    hint: wanted === "auto" ? undefined : 'set channel = "auto" under [[ssh]] in config.toml',
  });
}
