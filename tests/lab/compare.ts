// Plays one case in a terminal with plain ssh and with promptssh, and requires the same result.
import assert from "node:assert/strict";
import { until } from "./process.ts";
import { startLab } from "./session.ts";

/** `play` gets a terminal whose shell has `s` for the program, and gives what to compare: by default the screen. */
export function compare(title, { ignore = false, expect, ...options }, play) {
  Deno.test(title, { ignore }, async () => {
    await using lab = await startLab(options);
    const results = [];
    for (const program of ["ssh", "promptssh"]) {
      const terminal = await lab.client.terminal();
      await terminal.type(`ln -sf ${program} bin/s; stty -g >modes; clear`);
      await until(async () => await terminal.screen() === "local$");
      results.push(await play(terminal, lab) ?? await terminal.screen());
      assert.equal(await terminal.command("stty -g | cmp - modes"), "");
      await terminal.close();
    }
    assert.equal(results[1], results[0]);
    assert.match(results[1], expect);
  });
}

export const start = (terminal, words = "web1") => terminal.type(`s ${words}; echo "[exit $?]"`);

export async function logIn(terminal, words) {
  await start(terminal, words);
  await terminal.waitFor(/web1\$$/);
}

export async function logOut(terminal) {
  await terminal.waitFor(/web1\$$/);
  await terminal.type("exit 3");
  await terminal.exited();
}

/** A ProxyCommand that runs `first`, and then connects. It is one process, so nothing outlives ssh and holds its stderr. */
export const proxy = (first) => ({
  sshConfig: "ProxyCommand ./proxy %h %p",
  files: { proxy: `#!/usr/bin/env bash\n${first}\nexec socat -lf /dev/null - "TCP:$1:$2"\n` },
});
