import { assign, invoke, pack } from "../lib/base/pack.ts";
import { escape, quote } from "../lib/base/sh.ts";
import call from "../shell/channel/call.sh" with { type: "text" };
import equip from "../shell/channel/equip.sh" with { type: "text" };
import job from "../shell/channel/job.sh" with { type: "text" };
import relay from "../shell/channel/relay.sh" with { type: "text" };
import room from "../shell/channel/room.sh" with { type: "text" };
import spooling from "../shell/channel/spool.sh" with { type: "text" };
import clean from "../shell/login/clean.sh" with { type: "text" };
import stop from "../shell/stop.sh" with { type: "text" };
import unshadow from "../shell/unshadow.sh" with { type: "text" };
import { FIRST_CHUNK } from "./job.ts";

export interface Installation {
  boundary: string;
  spool: number;
  /** The files that the remote command had no room for. */
  late: Readonly<Record<string, string>>;
  /** The process id of a relay that has stopped working but may still run. */
  replaced?: string;
  /** For a login: whether a shell has said that it waits for one of `late`. */
  lacking?: boolean;
}

/** Then there is nothing to gain from more room. No login waits for `listing`, which serves only where /proc does not. */
const LACKED_NOTHING = "[ -e start ]&&{ [ -e listing ]||[ -d /proc/$$ ];}";

export function callScript(spool: number): string {
  return assign({ _ps_spool: Math.min(spool, 2 ** 31 - 2), _ps_first_chunk: FIRST_CHUNK }) +
    pack(unshadow, stop, spooling, job, call);
}

/** The line for link.sh that readies the private directory for calls, and then becomes the relay. */
export function installLine({ boundary, spool, late, replaced = "", lacking }: Installation): string {
  const steps = [
    assign({ _ps_boundary: boundary, _ps_replaced: replaced }) + pack(unshadow, equip),
    ...lacking === undefined ? [] : [`${lacking ? "" : `${LACKED_NOTHING}||`}(${pack(room)}\n) 2>/dev/null`],
    ...Object.entries(late).map(([name, text]) => invoke("_ps_write", quote(name, text))),
    // In place, over the blanks that the login has reserved.
    `printf '%s\\n' ${quote(callScript(spool))} 1<>call || exit`,
    pack(clean, relay),
  ];
  // In braces, a line that was cut short runs nothing.
  return `${escape(`{\n${steps.join("\n")}\n}`)}\n`;
}
