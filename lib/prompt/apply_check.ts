import { Buffer } from "node:buffer";
import checkScript from "../../shell/tools/check.sh" with { type: "text" };
import writeScript from "../../shell/tools/write.sh" with { type: "text" };
import type { Caller } from "../caller/caller.ts";
import { capture } from "../host/capture.ts";
import { readFile, writeFile } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { minify } from "../sh/minify.ts";
import { quote } from "../sh/quote.ts";
import { stripControls } from "../ui/controls.ts";
import { Failure, messageOf, statusOf } from "../ui/failure.ts";

export interface Check {
  /** Absolute. */
  path: string;
  old: Buffer;
  written: Buffer;
  check: string;
  signal: AbortSignal;
}

const SCRIPT = minify(`${writeScript}\n${checkScript}`);
const RESTORED = 80;

/** Runs the validator and shows what it said. Unless it succeeds, the old content goes back and this throws. */
export async function checkOrRestore(caller: Caller, host: Host, options: Check): Promise<void> {
  const { path, old, written, check, signal } = options;
  const call = `_ps_check ${crypto.randomUUID()} ${quote(path)} ${written.length} ${old.length} ${quote(check)}`;
  const stdin = Buffer.concat([written, old]);
  const result = await capture(host, `${SCRIPT}\n${call}`, { stdin, limit: 32_768, signal }).catch(async (error) => {
    throw new Failure(`the check did not finish (${messageOf(error)}); ${await restore(host, options)}`, {
      status: statusOf(error) === 130 && !caller.signal.aborted ? 1 : statusOf(error),
    });
  });
  const [, verdict, said = ""] = result.output.toString().match(/^(\d+)\n(.*)$/s) ?? [];
  const outcome = result.status === 0 || result.status === RESTORED ? restored(path) : await restore(host, options);
  if (said.trim()) await caller.printError(`${stripControls(said).trimEnd()}\n`);
  if (result.status === 0) return;
  throw new Failure(`the check ${verdict ? `failed with status ${verdict}` : "could not be run"}; ${outcome}`);
}

/** For when the script itself did not get as far. Says what became of the file. */
async function restore(host: Host, { path, old, written }: Check): Promise<string> {
  try {
    const { content } = await readFile(host, path, { limit: 2 * (old.length + written.length) + 65_536 });
    if (content && old.equals(content)) return restored(path);
    if (!content || !written.equals(content)) return `${path} was changed by something else meanwhile, and is left so`;
    await writeFile(host, path, old, { expected: written });
    return restored(path);
  } catch (error) {
    return `look at ${path}, which may not have been restored: ${messageOf(error)}`;
  }
}

function restored(path: string): string {
  return `${path} is restored`;
}
