import { assign, pack } from "../lib/base/pack.ts";
import { escape, quote } from "../lib/base/sh.ts";
import adopt from "../shell/channel/adopt.sh" with { type: "text" };
import adopted from "../shell/channel/adopted.sh" with { type: "text" };
import call from "../shell/channel/call.sh" with { type: "text" };
import job from "../shell/channel/job.sh" with { type: "text" };
import relay from "../shell/channel/relay.sh" with { type: "text" };
import spooling from "../shell/channel/spool.sh" with { type: "text" };
import tmux from "../shell/channel/tmux.sh" with { type: "text" };
import clean from "../shell/login/clean.sh" with { type: "text" };
import define from "../shell/login/define.sh" with { type: "text" };
import finder from "../shell/login/finder.sh" with { type: "text" };
import rcFish from "../shell/login/rc.fish" with { type: "text" };
import stop from "../shell/stop.sh" with { type: "text" };

export interface Installation {
  boundary: string;
  spool: number;
  late: Readonly<Record<string, string>>;
}

/** The line for link.sh that writes what the bootstrap had no room for, and then becomes the relay. */
export function installLine({ boundary, spool, late }: Installation): string {
  const files = {
    // Renamed last, since its presence tells callers that the channel is up.
    "call.new": assign({ _ps_spool: spool }) + pack(stop, spooling, job, tmux, call),
    ...late,
    eager: "",
    adopt: pack(adopt),
    "adopt.sh": pack(define, adopted),
    "adopt.fish": pack(rcFish),
    finder: pack(finder),
  };
  const writes = Object.entries(files).map(([name, text]) => `printf '%s\\n' ${quote(text)} >|${name}`);
  // Removed first, because a waiting `start` is still reading its old file.
  const prepare = [`rm -f ${quote(...Object.keys(files))}`, ...writes, "mkdir -p void"].join(" &&\n");
  return `${escape(`${prepare} || exit\n${assign({ _ps_boundary: boundary })}${pack(clean, relay)}`)}\n`;
}

/** The line for link.sh that leaves callers the reason why there is no channel. */
export function failureLine(text: string): string {
  return `${escape(`printf %s ${quote(text)} >|failed`)}\n`;
}
