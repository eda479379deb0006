import assert from "node:assert/strict";
import { findUserSwitch } from "./root.ts";

Deno.test("sudo and its like are found wherever they could run", () => {
  for (
    const line of [
      "sudo id",
      "/usr/bin/sudo -n id",
      "cd /usr/bin && nohup ./sudo id",
      "/opt/vendor/sudo id",
      "true && doas id",
      "su -c id",
      "ls | su root",
      "echo $(sudo id)",
      "echo `sudo id`",
      "s\\udo id",
      "su''do id",
      "$'\\x73udo' id",
      "env A=1 nohup sudo id",
      "find . -exec sudo rm {} +",
      "sh -c 'cd /;s\"u\"do id'",
      "echo 'sudo id' | sh",
      "bash <<E\nsudo id\nE",
      "cat <<E\n$(sudo id)\nE",
      "S=sudo; $S id",
      "if true; then pkexec id; fi",
      "f() { run0 id; }",
      "sudo id 'unclosed",
    ]
  ) assert.ok(findUserSwitch(line), line);
});

Deno.test("the word alone is not", () => {
  for (
    const line of [
      "grep sudo /var/log/auth.log | tail",
      "journalctl -t sudo",
      "command -v sudo",
      "ls -l /usr/bin/su",
      "make sudoku && ./subset --sum",
      "vi /etc/sudoers.d/app /etc/pam.d/su",
    ]
  ) assert.equal(findUserSwitch(line), undefined, line);
});
