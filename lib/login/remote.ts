// A call from the server, as the Caller and the Host that prompts and the agent are written against.
import type { Call, CallOrigin } from "../../channels/call.ts";
import paneScript from "../../shell/channel/pane.sh" with { type: "text" };
import type { Caller, Terminals } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { invoke, pack } from "../base/pack.ts";
import { quote } from "../base/sh.ts";
import { capture, causeOf, type Host } from "../host/host.ts";
import { askScripts } from "../terminal/ask.ts";
import { stripControls } from "../terminal/controls.ts";
import { windowSize } from "../terminal/pty.ts";
import { sameFile } from "./output.ts";
import type { SessionFacts } from "./status.ts";

const LONGEST_PANE = 500;
const LONGEST_SCREEN = 16 << 20;
const LONGEST_ANSWER = 8_388_608;

export function remoteHost(call: Call, name: string): Host {
  return { name, ownsTerminal: true, run: (script, options) => call.run(script, options) };
}

export function remoteCaller(call: Call, host: Host, facts: SessionFacts): Caller {
  const { pane, lastStatus } = call.origin;
  return {
    args: call.argv.slice(1),
    terminal: terminalsOf(call.origin, facts),
    pane: pane.slice(0, LONGEST_PANE) || undefined,
    lastStatus,
    readScreen: facts.scope.settings.screen ? screenReader(call, host, facts) : undefined,
    onAnswer: facts.screen?.onAnswer,
    signal: call.signal,
    readStdin: (options) => call.readStdin(options),
    print: (text) => call.print("out", text),
    printError: (text) => call.print("err", text),
    async ask(question, options = {}) {
      let answer: string | undefined;
      for (const script of askScripts(question, options)) {
        const { status, output } = await capture(host, script, { limit: LONGEST_ANSWER, signal: options.signal });
        if (status !== 0) return undefined;
        answer = new TextDecoder().decode(output);
      }
      return answer;
    },
    catchInterrupts(handler) {
      const previous = call.onInterrupt;
      call.catchInterrupts(handler);
      return () => call.catchInterrupts(previous);
    },
  };
}

/** In a session without a terminal, the streams that sshd gave lead to those of this process. */
function terminalsOf({ flags, columns }: CallOrigin, { terminal, screen }: SessionFacts): Terminals {
  const has = (letter: string) => flags.includes(letter);
  const joinedHere = has("j") && !terminal && !Deno.stdout.isTerminal() && sameFile("/dev/fd/1", "/dev/fd/2");
  return {
    stdin: has("i") || (has("n") && Deno.stdin.isTerminal()),
    stdout: has("o"),
    stderr: has("e"),
    color: has("c"),
    piped: has("p"),
    merged: has("m") || joinedHere,
    columns: columns ?? (screen && windowSize(0).columns || undefined),
  };
}

/** A pane has its own history, which the user's terminal never sees. */
function screenReader(call: Call, host: Host, { screen }: SessionFacts): Caller["readScreen"] {
  const [, program, id, server] = call.origin.pane.match(/^(tmux|screen) (\S*) (.+)$/s) ?? [];
  if (!program) return screen?.read;
  // $TMUX is the socket, the server's process id and the session's number.
  const place = program === "tmux" ? server!.replace(/,\d+,-?\d+$/, "") : server!;
  return async (lines) => {
    const script = `${pack(paneScript)}\n${invoke(`_ps_read_${program}`, quote(place, id!), Math.ceil(lines))}`;
    const read = await capture(host, script, { limit: LONGEST_SCREEN, signal: call.signal });
    // The whole terminal would show the other panes too.
    if (read.status !== 0) throw new Failure(`cannot read this ${program} pane: ${causeOf(read)}`);
    const text = stripControls(read.output.toString()).replaceAll(/(?<! ) +$/gm, "");
    return text.trimEnd().split("\n").slice(-lines).join("\n").replace(/^\n+/, "");
  };
}
