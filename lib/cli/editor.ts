import type { Caller } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { variable } from "../config/environment.ts";
import { report } from "../terminal/report.ts";

/** Opens a file in the user's editor. While `check` throws, it offers to open it again. What was saved stays. */
export async function editFile(caller: Caller, path: string, check: () => unknown): Promise<number> {
  while (true) {
    await runEditor(caller, path);
    try {
      await check();
      return 0;
    } catch (error) {
      await caller.printError(report(error));
    }
    const answer = caller.terminal.stdin ? await caller.ask("Edit it again? [Y/n] ") : undefined;
    if (answer === undefined || /^\s*n/i.test(answer)) return 1;
  }
}

async function runEditor(caller: Caller, path: string): Promise<void> {
  const editor = variable("VISUAL") ?? variable("EDITOR");
  if (!editor && !caller.terminal.stdin) {
    throw new Failure("there is no terminal for an editor", { hint: `set EDITOR, or edit ${path} yourself` });
  }
  // Ctrl-C is the editor's.
  const release = caller.catchInterrupts(() => {});
  const { code } = await new Deno.Command("/bin/sh", { args: ["-c", `${editor ?? "vi"} "$1"`, "sh", path] })
    .spawn().status.finally(release);
  if (code !== 0) {
    throw new Failure(`${editor ?? "vi"} exited ${code}`, { hint: "set EDITOR to the editor that you use" });
  }
}
