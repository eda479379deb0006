import assert from "node:assert/strict";
import { makeClient } from "./client.ts";
import { ISOLATED, startServer } from "./server.ts";

Deno.test("the lab's sshd gives plain ssh a shell in its own home", async () => {
  await using server = await startServer({ shell: "zsh", files: { ".zshrc": "PS1='web1$ '" } });
  await using client = makeClient({ server });
  const terminal = await client.terminal();
  await terminal.type("ssh web1");
  await terminal.waitFor("web1$");
  assert.equal(await terminal.command("echo $HOME ${ZSH_NAME}"), `${server.home} zsh\n`);
  assert.equal(server.logins(), 1);
});

Deno.test("the smallest server has the listed applets and no others", { ignore: !ISOLATED }, async () => {
  await using server = await startServer({ dropbear: true });
  await using client = makeClient({ server });
  const probe = (names) => `for name in ${names}; do $name --help >/dev/null 2>&1; [ $? = 127 ] || echo $name; done`;
  const present = "cat chmod cp env find grep head id ln ls mkdir mkfifo mv rm sed sleep tail wc";
  const { stdout } = await client.ssh(["web1", probe(`${present} dd gzip awk setsid stty tr sort date mktemp nc od`)]);
  assert.equal(stdout.trim().replaceAll("\n", " "), present);
  await server.waitUntilClean();
});
