import type { Switchboard } from "../../channels/switchboard.ts";
import { promptsDirectory } from "../config/paths.ts";
import { warmUp } from "../model/describe.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { alwaysReadsStdin } from "../prompt/eager.ts";
import { promptNames } from "../prompt/names.ts";

/** Loads what a call needs, and keeps the server told which prompts may send their stdin unasked. */
export async function prepareCalls(scope: Scope, switchboard: Switchboard, signal: AbortSignal): Promise<void> {
  function announce(): void {
    const eager = promptNames().filter((name) => allowsPrompt(scope, name) && alwaysReadsStdin(name));
    switchboard.write(`- !eager ${eager.join(" ")}`);
  }

  const watcher = watch();
  signal.addEventListener("abort", () => watcher?.close());
  // Unwatched, an edited prompt could take a stdin that it no longer reads.
  if (watcher) announce();
  await warmUp(scope);
  for await (const { kind } of watcher ?? []) if (kind !== "access") announce();
}

function watch(): Deno.FsWatcher | undefined {
  // The directory may not exist yet. Its nearest parent that does would be the whole of ~/.config, so it is made.
  try {
    Deno.mkdirSync(promptsDirectory(), { recursive: true, mode: 0o700 });
    return Deno.watchFs(promptsDirectory(), { recursive: false });
  } catch {
    return undefined;
  }
}
