import type { Channel } from "./channel.ts";
import { openSession } from "./mux.ts";

/** One background session, whose stdin and stdout are the link. It needs no forwarding and no program on the server. */
export const fifo: Channel = openSession;
