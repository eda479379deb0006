import { Buffer } from "node:buffer";
import checkScript from "../../../shell/tools/check.sh" with { type: "text" };
import { pause } from "../../base/async.ts";
import type { Caller } from "../../base/caller.ts";
import { Failure, messageOf } from "../../base/failure.ts";
import { minify } from "../../base/pack.ts";
import { quote } from "../../base/sh.ts";
import { readFile, runStaged, writeFile } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { stripControls } from "../../terminal/controls.ts";
import { notice } from "../../terminal/report.ts";

export interface Check {
  /** Absolute. */
  path: string;
  old: Buffer;
  written: Buffer;
  check: string;
  signal: AbortSignal;
}

const SCRIPT = minify(checkScript);
const RESTORED = 80;
const TRIES = 3;

/** Runs the validator and shows what it said. Unless it succeeds, the old content goes back and this throws. */
export async function checkOrRestore(caller: Caller, host: Host, options: Check): Promise<void> {
  const { path, old, written, check, signal } = options;
  const words = [crypto.randomUUID(), path, `${written.length}`, `${old.length}`, check, crypto.randomUUID()];
  const call = `_ps_check ${quote(...words)}`;
  const stdin = Buffer.concat([old, written]);
  const result = await runStaged(host, SCRIPT, call, { stdin, limit: 32_768, signal }).catch(async (error) => {
    // Told apart from the error, since an interrupted command ends without a message.
    await caller.printError(notice(`the check did not finish; ${await restore(host, options)}`));
    throw error;
  });
  const [, verdict, said = ""] = result.output.toString().match(/^(\d+)\n(.*)$/s) ?? [];
  const outcome = result.status === 0 || result.status === RESTORED ? restored(path) : await restore(host, options);
  if (said.trim()) await caller.printError(`${stripControls(said).trimEnd()}\n`);
  if (result.status === 0) return;
  throw new Failure(`the check ${verdict ? `failed with status ${verdict}` : "could not be run"}; ${outcome}`);
}

/** For when the script did not report. Says what became of the file. */
async function restore(host: Host, { path, old, written }: Check): Promise<string> {
  for (let tries = 1;; tries++) {
    try {
      const { content } = await readFile(host, path, { limit: old.length + written.length });
      if (!content || !old.equals(content)) await writeFile(host, path, old, { expected: written });
      return restored(path);
    } catch (error) {
      if (tries === TRIES) return `look at ${path}, which may not be restored: ${messageOf(error)}`;
      // A script that was stopped may be restoring it at this moment.
      await pause(200);
    }
  }
}

function restored(path: string): string {
  return `${path} is restored`;
}
