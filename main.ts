import { COMMANDS } from "./lib/cli/commands.ts";

// The launcher sets these for Deno. The programs that we start get the user's own.
for (const name of ["DENO_DIR", "DENO_NO_UPDATE_CHECK", "NODE_OPTIONS"]) {
  const own = Deno.env.get(`PROMPTSSH_${name}`);
  if (own === undefined) continue;
  Deno.env.delete(`PROMPTSSH_${name}`);
  own ? Deno.env.set(name, own) : Deno.env.delete(name);
}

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
  const { login } = await import("./lib/session/login.ts");
  Deno.exit(await login(word === "ssh" ? rest : Deno.args));
}
