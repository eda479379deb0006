// This end of shell/connect.sh: the start of the tools' session, up to the two streams that the worker gets.
import { Buffer } from "node:buffer";
import connectScript from "../../../shell/connect.sh" with { type: "text" };
import resetScript from "../../../shell/reset.sh" with { type: "text" };
import { swallow } from "../../base/debug.ts";
import { assign, invoke, pack } from "../../base/pack.ts";
import { escape, remoteCommand } from "../../base/sh.ts";
import { shellPath } from "../../host/paths.ts";

/** How the server found its session. With the last two it has given up. */
export type Arrival = "pipes" | "terminal" | "no-stty" | "no-directory";

/** Escaped, this many bytes fit into the 1,024 that a BSD's terminal allows a line. */
const LINE_BYTES = 200;
const END_OF_FILE = "\x04";

export class WorkerGreeting {
  readonly #mark = crypto.randomUUID().slice(0, 8);

  /** `worker` is a command from `remoteCommand`. It is to start in `path`. */
  command(worker: string, path: string | undefined): string {
    const script = [
      assign({ _ps_mark: this.#mark }) + pack(resetScript, connectScript),
      ...path ? [`cd ${shellPath(path)} 2>/dev/null || { ${invoke("_ps_report", "no-directory")}; exit 1; }`] : [],
      invoke("_ps_connect", '"$@"'),
    ];
    return `${remoteCommand(script.join("\n"))} ${worker.replace(/^exec /, "")}`;
  }

  /** Reads up to the greeting, and gives `onText` what comes before. Undefined if the output ends first. */
  async read(
    output: ReadableStream<Uint8Array>,
    onText: (text: string) => void,
  ): Promise<{ arrival: Arrival; rest: ReadableStream<Uint8Array> } | undefined> {
    const greeting = new RegExp(`\x1e${this.#mark} ([\\w-]+)\r?\n`);
    const reader = output.getReader();
    const next = () => reader.read().then(({ value }) => value, swallow);
    // One character for each byte.
    let held = "";
    for (let chunk; (chunk = await next());) {
      held += Buffer.from(chunk).toString("latin1");
      const match = held.match(greeting);
      if (match) {
        const first = Buffer.from(held.slice(match.index! + match[0].length), "latin1");
        const rest = new ReadableStream<Uint8Array>({
          start: (controller) => void (first.length && controller.enqueue(first)),
          pull: (controller) => next().then((chunk) => chunk ? controller.enqueue(chunk) : controller.close()),
          cancel: () => reader.cancel(),
        }, { highWaterMark: 0 });
        return { arrival: match[1] as Arrival, rest };
      }
      const from = held.indexOf("\x1e", Math.max(0, held.length - 32));
      onText(Buffer.from(from < 0 ? held : held.slice(0, from), "latin1").toString());
      held = from < 0 ? "" : held.slice(from);
    }
  }
}

/** Carries any bytes through a terminal's line editing. */
export function throughTerminal(input: WritableStream<Uint8Array>): WritableStream<Uint8Array> {
  const writer = input.getWriter();
  return new WritableStream({
    async write(bytes) {
      let lines = "";
      for (let at = 0; at < bytes.length; at += LINE_BYTES) {
        lines += `${escape(bytes.subarray(at, at + LINE_BYTES))}\n`;
        if (lines.length < 65_536 && at + LINE_BYTES < bytes.length) continue;
        await writer.write(Buffer.from(lines));
        lines = "";
      }
    },
    close: () => writer.write(Buffer.from(END_OF_FILE)).then(() => writer.close()),
  });
}
