import { COMMANDS } from "./lib/cli/commands.ts";

// The launcher points DENO_DIR at our cache. The programs that we start get the user's own.
const denoDirectory = Deno.env.get("PROMPTSSH_DENO_DIR");
if (denoDirectory !== undefined) {
  Deno.env.delete("PROMPTSSH_DENO_DIR");
  denoDirectory ? Deno.env.set("DENO_DIR", denoDirectory) : Deno.env.delete("DENO_DIR");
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
