// A call from the server, as the Caller and the Host that prompts and the agent are written against.
import type { Call } from "../../channels/call.ts";
import type { Caller } from "../base/caller.ts";
import { capture, type Host } from "../host/host.ts";
import { askScripts } from "../terminal/ask.ts";

const LONGEST_ANSWER = 8_388_608;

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
