import { COMMANDS } from "./lib/cli/commands.ts";
// Loading it on use would cost every login several milliseconds.
import { login } from "./lib/login/login.ts";

// The launcher hides some of the user's variables from Deno. We, and the programs that we start, get them back.
// The modules above have been evaluated by now, so none of them may read a variable at its top level.
for (const name of Deno.env.get("_PS_HIDDEN")?.split(" ") ?? []) {
  const own = Deno.env.get(`_PS_OWN_${name}`);
  own === undefined ? Deno.env.delete(name) : Deno.env.set(name, own);
  Deno.env.delete(`_PS_OWN_${name}`);
}
Deno.env.delete("_PS_HIDDEN");

const [word, ...rest] = Deno.args;

if (word === undefined || word === "--help" || word === "--version") {
  const { about } = await import("./lib/cli/about.ts");
  Deno.exit(about(word));
} else if (Object.hasOwn(COMMANDS, word)) {
  const { runCommand } = await import("./lib/cli/run_command.ts");
  Deno.exit(await runCommand(word, rest));
} else if (word.endsWith(".prompt")) {
  // A prompt file whose first line is `#!/usr/bin/env promptssh`.
  const { runCommand } = await import("./lib/cli/run_command.ts");
  Deno.exit(await runCommand("run", Deno.args));
} else {
  Deno.exit(await login(word === "ssh" ? rest : Deno.args));
}
