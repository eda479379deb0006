import { Buffer, isUtf8 } from "node:buffer";
import type { Caller } from "../../base/caller.ts";
import { Failure, messageOf, statusOf } from "../../base/failure.ts";
import { Denied, readFile } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { changeFiles } from "../../host/write.ts";
import { showHidden, stripControls } from "../../terminal/controls.ts";
import { renderDiff } from "../../terminal/diff.ts";
import { notice } from "../../terminal/report.ts";

export interface ApplyOptions {
  /** The file that the answer replaces. */
  path: string;
  /** The user's validator, a shell line. The old file is restored if it fails. */
  check?: string;
  /** The largest file to read: the host's `max_input_bytes`. */
  limit: number;
}

/** Shows the diff, asks, writes and checks. Give it only a whole answer, with its secrets restored and no fence. */
export type Apply = (answer: string) => Promise<void>;

/**
 * Call this before the template is rendered: it notes the file as it is, and fails before a model is paid if the
 * answer could not be applied. For `--sudo`, `host` is the one from `withSudo`.
 */
export async function prepareApply(caller: Caller, host: Host, { path, check, limit }: ApplyOptions): Promise<Apply> {
  const { terminal, signal } = caller;
  if (!terminal.stdout && !terminal.stderr) throw nobodyToAsk(path);
  const file = await readFile(host, path, { limit, signal });
  if (!file.content) throw new Failure(`cannot read ${path}: no such file or directory`);
  if (!file.writable) throw new Denied(`cannot write ${path}: permission denied`);
  const old = Buffer.from(file.content);
  if (!isUtf8(old) || old.includes(0)) {
    throw new Failure(`${path} is not UTF-8 text, so a model's copy of it would lose bytes`, {
      hint: "convert it with iconv first",
    });
  }

  return async (answer) => {
    if (!/\S/.test(answer)) throw new Failure(`the answer is empty, so ${path} was not written`);
    const before = old.toString();
    const after = inStyleOf(before, answer);
    const tell = (message: string) => caller.printError(notice(message));
    if (after === before) return tell(`the answer changes nothing in ${path}`);

    const diff = renderDiff(before, after, { path, color: terminal.color });
    await (terminal.stdout ? caller.print(diff) : caller.printError(diff));
    const target = showHidden(host.name === "local" ? file.path : `${file.path} on ${host.name}`);
    const reply = await caller.ask(`Write ${target}? [y/N] `);
    if (reply === undefined) throw nobodyToAsk(path);
    if (!/^y(?:es)?$/i.test(reply.trim())) throw new Failure(`${path} was left as it was`);

    // From here on, Ctrl-C must not leave the file unchecked or the outcome untold.
    const interrupt = new AbortController();
    const release = caller.catchInterrupts(() => interrupt.abort(new Failure("interrupted", { status: 130 })));
    try {
      const change = { path: file.path, before: old, after: Buffer.from(after) };
      const stop = AbortSignal.any([signal, interrupt.signal]);
      const checked = await changeFiles(host, [change], { check, signal: stop, onNotice: tell }).catch(
        async (error) => {
          // An interrupted command ends without a message.
          if (statusOf(error) === 130) await tell(messageOf(error));
          throw error;
        },
      );
      if (checked?.output.trim()) await caller.printError(`${stripControls(checked.output).trimEnd()}\n`);
      if (checked?.status) {
        throw new Failure(`the check failed with status ${checked.status}; ${file.path} is restored`);
      }
    } finally {
      release();
    }
    await tell(`wrote ${path}${check === undefined ? "" : ", and the check passed"}`);
  };
}

/** Models drop a byte order mark, carriage returns and the last line break. */
function inStyleOf(file: string, answer: string): string {
  const mark = file.startsWith("\ufeff") ? "\ufeff" : "";
  const text = mark + answer.replace(/^\ufeff/, "") + (answer.endsWith("\n") ? "" : "\n");
  return file.includes("\r\n") && !/(?<!\r)\n/.test(file) ? text.replace(/\r?\n/g, "\r\n") : text;
}

function nobodyToAsk(path: string): Failure {
  return new Failure(`there is nobody to ask, so ${path} was not written`, {
    hint: "--apply shows a diff and asks at a terminal; without it the answer is printed",
  });
}
