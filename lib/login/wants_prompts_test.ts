import assert from "node:assert/strict";
import { wantsPrompts } from "./wants_prompts.ts";

const NAMES = ["explain", "fix-config"];

Deno.test("a command that names a prompt, a shell or a script gets the prompts", () => {
  const commands = ["dmesg|explain", "xargs fix-config --path", "bash -s", "sh", "sh -c x", "sh ./x", "tmux attach"];
  for (
    const command of [...commands, "./deploy", "cd app && ~/bin/go", "/opt/run.sh", "exec $SHELL -l", "promptssh list"]
  ) {
    assert.ok(wantsPrompts(command, NAMES), command);
  }
});

Deno.test("other commands, those of switches, and git's, rsync's and scp's go untouched", () => {
  const protocols = ["git-upload-pack 'explain'", "git receive-pack explain", "sudo rsync --server -e.s . explain"];
  const switches = ["sh version", "sh ip int brief", "/system resource print", "show run | include ssh"];
  for (const command of [...protocols, "scp -r -t explain", ...switches, "uptime", "cat explain.txt", "info"]) {
    assert.ok(!wantsPrompts(command, NAMES), command);
  }
});
