import { pause } from "../lib/base/async.ts";
import { Failure } from "../lib/base/failure.ts";
import { assign, pack } from "../lib/base/pack.ts";
import { escape } from "../lib/base/sh.ts";
import bridge from "../shell/channel/bridge.sh" with { type: "text" };
import type { Channel } from "./channel.ts";
import { openSession } from "./fifo.ts";
import { meet } from "./listener.ts";
import { readLine } from "./messages.ts";
import { greeting } from "./mux.ts";

const encoder = new TextEncoder();
const PATIENCE_MS = 10_000;

/** A forwarded loopback port. Anyone on the server can connect to it or take it over, so each side proves itself. */
export function port(program: "nc" | "bashtcp"): Channel {
  return (master) => {
    const [serverSecret, clientSecret] = [crypto.randomUUID(), crypto.randomUUID()];
    return meet(master, {
      remote: "127.0.0.1:0",
      async invite(allocated) {
        const session = await openSession(master, false);
        try {
          const script = assign({
            _ps_channel: program,
            _ps_port: allocated,
            _ps_ours: serverSecret,
            _ps_theirs: clientSecret,
          }) + pack(bridge);
          await session.write(encoder.encode(`${escape(script)}\n`));
          const answer = await readLine(session.reader);
          if (answer !== "ok") throw new Failure(`the server has no ${program === "nc" ? "nc" : "bash"}`);
        } finally {
          session.close();
        }
      },
      async admit(link) {
        // One guess for each connection, against 122 random bits.
        if (await readLine(link.reader) !== serverSecret) return false;
        await link.write(encoder.encode(`${clientSecret}\n`));
        return await greeting(link, master) === "raw";
      },
      hopeless: (over) => pause(PATIENCE_MS, over),
      silence: `${program === "nc" ? "nc" : "bash's /dev/tcp"} on the server did not reach the forwarded port`,
    });
  };
}
