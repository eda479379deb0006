// What the key sends of a window in which a program wraps and numbers the lines itself.
import assert from "node:assert/strict";
import { until, which } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";

const CONFIG = `db.example.com:5432:shop:app:kiwis
password: my dog is rex
DB_PASSWORD=${"marmalade".repeat(9)}gooseberry
the-last-line
`;

const PROGRAMS = {
  tmux: [
    "tmux -u -f /dev/null -S tmux new 'read x' \\; split-window -h 'cat app.conf; read x'",
    /│the-last-line/,
  ],
  vim: ["vim -u NONE -N -n -c 'set number | vsplit' app.conf", /the-last-line.*the-last-line/],
  less: ["less -N app.conf", /the-last-line/],
};

for (const [name, [command, drawn]] of Object.entries(PROGRAMS)) {
  Deno.test(`secrets that ${name} has wrapped or put behind something are masked`, async () => {
    which(name);
    await using lab = await startLab({ script: ["Seen."], server: { files: { "app.conf": CONFIG } } });
    const terminal = await lab.client.terminal();
    await terminal.resize(80, 24);
    await until(async () => await terminal.command("stty size") === "24 80\n");
    await terminal.type("promptssh web1");
    await terminal.waitFor(/web1\$$/);
    await terminal.type(command);
    await terminal.waitFor(drawn);
    await terminal.press("C-]");
    await terminal.waitFor("will get");
    await terminal.type("what is this?");
    await terminal.waitFor("Seen.");
    const { text } = lab.provider.requests[0];
    assert.match(text, /shop:app:PSSH_\w+\n.*password: PSSH_\w+\n.*DB_PASSWORD=PSSH_\w+\n.*the-last-line/);
    assert.doesNotMatch(text, /kiwis|my dog|malade|berry/);
  });
}
