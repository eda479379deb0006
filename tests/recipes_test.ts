import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { makeLog, OOM } from "./lab/logs.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const page = Deno.readTextFileSync(new URL("../docs/recipes.md", import.meta.url));
const recipes = [...page.matchAll(/^## (.+)\n\n```sh\n(.+)\n```/gm)].map(([, title, command]) => ({ title, command }));

const BROKEN = "worker_procesess 2;\nevents {}\n";
const FIXED = BROKEN.replace("procesess", "processes");
const ROTATED = "Feb 28 23:00:00 web1 backup[7]: snapshot saved";
const files = {
  syslog: makeLog("syslog", 100_000, { 70_000: OOM }),
  "syslog.1.gz": gzipSync(`${ROTATED}\n`),
  "nginx.conf": BROKEN,
  ".env": "DB_PASSWORD=hunter2\n",
};
const setup = `
  mount -t tmpfs -o mode=755 none /etc/nginx; mount -t tmpfs none /var/lib/nginx; mkdir /var/log/nginx
  install -m 644 $HOME/syslog* /var/log; install -m 600 $HOME/nginx.conf /etc/nginx`;

/** What each recipe must do, given what the model was sent and what the terminal showed. */
const OUTCOMES = {
  "Ask about the error that is on the screen": ({ sent }) => /<screen>[^]*cannot access '\/nowhere'/.test(sent),
  "Ask about a command's output": ({ sent }) => /<input>\n.*nginx/.test(sent),
  "Have a command explained": ({ sent }) => sent.includes("Explain: tar -xzf backup.tgz -C /"),
  "Ask in plain English": ({ sent }) => sent.endsWith("\nwhy can't nginx start?"),
  "Compare files": ({ sent }) => /Path: \/etc\/hosts[^]*Path: \/etc\/nsswitch.conf/.test(sent),
  "Get a command for this system": ({ screen }) => /-delete\n.*warning: this command deletes files/.test(screen),
  "Find the cause in a huge log": ({ sent, screen }) =>
    sent.includes(OOM) && sent.includes("why did the app restart") && screen.includes("100,000 lines"),
  "Look at a part of a log": ({ sent }) => sent.includes(OOM) && !sent.includes("sshd["),
  "Read rotated logs together": ({ sent }) => sent.includes(OOM) && sent.includes(ROTATED),
  "Audit a file that only root can read": ({ sent }) => sent.includes("1: worker_procesess 2;\n2: events {}"),
  "See what would be sent": ({ sent, screen }) => !sent && screen.includes("DB_PASSWORD=PSSH_SECRET_"),
  "Fix a file, and undo the fix if it does not validate": ({ screen, config }) =>
    screen.includes("test is successful") && config === FIXED,
  "Take that fix back": ({ sent, config }) => !sent && config === BROKEN,
};

Deno.test("the recipes work as written", { ignore: !ISOLATED }, async (t) => {
  assert.deepEqual(recipes.map(({ title }) => title), Object.keys(OUTCOMES));
  assert.equal(page.match(/```sh/g).length, recipes.length);
  const server = { files, setup, sudo: "nopasswd" };
  const answer = ({ text }) => text.includes("The task:") ? "find /var/log -name '*.gz' -mtime +30 -delete\n" : FIXED;
  await using lab = await startLab({ server, script: (request) => `\`\`\`\n${answer(request)}\`\`\`` });
  const terminal = await lab.login();
  await terminal.command("ls /nowhere");
  for (const { title, command } of recipes) {
    await t.step(title, async () => {
      const earlier = lab.provider.requests.length;
      const finished = terminal.command(`${command}; echo "[status $?]"`);
      if (/--apply|--undo/.test(command)) await terminal.waitFor(/\[y\/N\]$/).then(() => terminal.type("y"));
      const screen = await finished;
      const sent = lab.provider.requests[earlier]?.text ?? "";
      const config = (await lab.server.exec("cat /etc/nginx/nginx.conf")).stdout;
      assert.ok(screen.includes("[status 0]") && OUTCOMES[title]({ sent, screen, config }), screen);
    });
  }
});
