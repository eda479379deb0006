// A call from the server, as the Caller and the Host that prompts and the agent are written against.
import type { Call } from "../../channels/call.ts";
import type { Caller } from "../base/caller.ts";
import { capture, type Host } from "../host/host.ts";
import { askScript } from "../terminal/ask.ts";

const LONGEST_ANSWER = 65_536;

export function remoteHost(call: Call, name: string): Host {
  return { name, ownsTerminal: true, run: (script, options) => call.run(script, options) };
}

export function remoteCaller(call: Call, host: Host): Caller {
  const has = (letter: string) => call.flags.includes(letter);
  return {
    args: call.argv.slice(1),
    terminal: { stdin: has("i"), stdout: has("o"), stderr: has("e"), color: has("c") },
    signal: call.signal,
    readStdin: (options) => call.readStdin(options),
    print: (text) => call.print("out", text),
    printError: (text) => call.print("err", text),
    async ask(question, options = {}) {
      const limits = { limit: LONGEST_ANSWER, signal: options.signal };
      const { status, output } = await capture(host, askScript(question, options), limits);
      return status === 0 ? new TextDecoder().decode(output) : undefined;
    },
    catchInterrupts(handler) {
      const previous = call.onInterrupt;
      call.catchInterrupts(handler);
      return () => call.catchInterrupts(previous);
    },
  };
}
