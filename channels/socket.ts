import { Failure } from "../lib/base/failure.ts";
import type { Channel } from "./channel.ts";
import { meet } from "./listener.ts";
import { greets } from "./mux.ts";

/**
 * A forwarded socket inside the private directory, to which watch.sh connects. The directory's mode keeps others out, so
 * it needs no secret and no second session.
 */
export const socket: Channel = (route) => {
  // The server chose this name. A colon in it would have ssh connect to a place of the server's choice on this machine.
  if (!/^\/[\w./@+-]+$/.test(route.directory)) {
    return Promise.reject(new Failure("the name of the server's directory cannot be used in a forward"));
  }
  return meet(route, {
    remote: `${route.directory}/socket`,
    invite: () => Promise.resolve(),
    admit: (link) => greets(link, route),
    silence: "nothing connected to the forwarded socket: the server needs socat, or an nc that has -U",
  });
};
