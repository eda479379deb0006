import type { Switchboard } from "../../channels/switchboard.ts";
import { promptsDirectory } from "../config/paths.ts";
import { warmUp } from "../model/describe.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { alwaysReadsStdin } from "../prompt/eager.ts";
import { promptNames } from "../prompt/file/names.ts";

/** Loads what a call needs, and keeps the server told which prompts may send their stdin unasked. */
export async function prepareCalls(scope: Scope, switchboard: Switchboard, signal: AbortSignal): Promise<void> {
  async function announce(): Promise<void> {
    const eager: string[] = [];
    for (const name of promptNames()) {
      if (allowsPrompt(scope, name) && alwaysReadsStdin(name)) eager.push(name);
      // Parsing hundreds of prompts must not hold up a call.
      await new Promise((resolve) => setImmediate(resolve));
    }
    switchboard.write(`- !eager ${eager.join(" ")}`);
  }

  if (signal.aborted) return;
  const watcher = watch();
  signal.addEventListener("abort", () => watcher?.close());
  // Unwatched, an edited prompt could take a stdin that it no longer reads.
  await Promise.all([watcher && announce(), warmUp(scope)]);
  for await (const { kind } of watcher ?? []) if (kind !== "access") await announce();
}

function watch(): Deno.FsWatcher | undefined {
  // Only a directory that exists can be watched.
  try {
    Deno.mkdirSync(promptsDirectory(), { recursive: true, mode: 0o700 });
    return Deno.watchFs(promptsDirectory(), { recursive: false });
  } catch {
    return undefined;
  }
}
