import { Failure } from "../lib/base/failure.ts";
import type { Channel } from "./channel.ts";
import { meet } from "./listener.ts";
import { greeting } from "./mux.ts";

/**
 * A forwarded socket inside the private directory, to which the janitor connects when a caller sees it. The directory's mode keeps others out, so
 * it needs no secret and no second session.
 */
export const socket: Channel = (master) => {
  // The server chose this name. A colon in it would have ssh connect to a place of the server's choice on this machine.
  if (!/^\/[\w./@+-]+$/.test(master.directory)) {
    return Promise.reject(new Failure("the name of the server's directory cannot be used in a forward"));
  }
  const unconnected = master.unconnected();
  return meet(master, {
    remote: `${master.directory}/socket`,
    invite: () => Promise.resolve(),
    admit: async (link) => await greeting(link, master) === "raw",
    // The caller that asked may have given up. The socket then serves the next one.
    hopeless: () => unconnected,
    silence: "nothing connected to the forwarded socket: the server needs socat, or an nc that has -U",
  });
};
