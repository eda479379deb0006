import { existsSync } from "node:fs";
import { swallow } from "../base/debug.ts";
import { promptsDirectory } from "../config/paths.ts";
import { warmUp } from "../model/describe.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { alwaysReadsStdin } from "../prompt/file/library.ts";
import { promptDirectories, promptNames } from "../prompt/file/names.ts";
import { returnMemorySoon } from "./memory.ts";

/** Loads what a call needs, and tells `onEager` which prompts may send their stdin unasked, now and after each edit. */
export async function prepareCalls(
  scope: Scope,
  signal: AbortSignal,
  onEager: (names: string[]) => void,
): Promise<void> {
  async function announce(): Promise<void> {
    const eager: string[] = [];
    for (const name of promptNames()) {
      if (allowsPrompt(scope, name) && alwaysReadsStdin(name)) eager.push(name);
      // Parsing hundreds of prompts must not hold up a call.
      await new Promise((resolve) => setImmediate(resolve));
    }
    onEager(eager);
  }

  if (signal.aborted) return;
  const watcher = watch();
  signal.addEventListener("abort", () => watcher?.close());
  // Unwatched, an edited prompt could take a stdin that it no longer reads.
  await Promise.all([watcher && announce(), warmUp(scope)]);
  returnMemorySoon();
  for await (const { kind } of watcher ?? []) if (kind !== "access") await announce();
}

function watch(): Deno.FsWatcher | undefined {
  // Only a directory that exists can be watched.
  try {
    Deno.mkdirSync(promptsDirectory(), { recursive: true, mode: 0o700 });
    return Deno.watchFs(promptDirectories().filter((directory) => existsSync(directory)), { recursive: false });
  } catch (error) {
    return swallow(error);
  }
}
