// The digest of logs that real programs write.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { exists, freePort, LINUX, must, run, until, which, writeFiles } from "./lab/process.ts";
import { startServer } from "./lab/server.ts";

const onDebian = exists("/var/log/dpkg.log");
const prompts = {
  show: "---\ninput:\n  schema:\n    path!: string\n    budget?: integer\n---\n{{digest path budget=budget}}",
};

/** The patterns alone, without the final lines. */
async function patternsOf(client, path, budget = 8192) {
  const { stdout, stderr } = await client.run(["run", "show", path, `--budget=${budget}`, "--render"]);
  assert.match(stderr, /digest of /);
  return /^== Patterns.*\n([^]*?)^== /m.exec(stdout)[1];
}

Deno.test("nginx: one 502 among a thousand requests", { ignore: !LINUX }, async () => {
  await using client = makeClient({ prompts });
  const port = freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path tmp;`).join(
    "",
  );
  writeFiles(client.home, {
    "nginx.conf": `daemon off; master_process off; pid pid; error_log both.log; events {}
      http { ${temporary} access_log both.log; server { listen 127.0.0.1:${port};
        location / { return 200; } location /pay { proxy_pass http://unix:${client.home}/none; } } }`,
  });
  const args = ["-p", client.home, "-c", "nginx.conf", "-e", "both.log"];
  await using _nginx = new Deno.Command(which("nginx"), { args }).spawn();
  const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
  await until(() => get("/").then(() => true, () => false));
  for (let index = 0; index < 1000; index++) await get(index === 400 ? "/pay" : `/items/${index}`);

  const patterns = await patternsOf(client, "both.log");
  assert.match(patterns, /\[1,000×, .*\]\n.*"GET <A> HTTP\/1.1" 200/);
  assert.match(patterns, /\[1× critical, line \d+\]\n.*connect\(\) to unix:.* failed/);
  assert.match(patterns, /\[1× error, line \d+\]\n.*"GET \/pay HTTP\/1.1" 502/);
});

Deno.test("Java: one exception, with its cause", { ignore: !LINUX }, async () => {
  await using client = makeClient({ prompts });
  writeFiles(client.home, {
    "Shop.java": `import java.util.logging.*;
      public class Shop {
        static void pay(int depth) { if (depth == 0) Integer.parseInt("ten"); else pay(depth - 1); }
        public static void main(String[] args) {
          Logger log = Logger.getLogger("shop");
          for (int order = 0; order < 1000; order++) {
            log.info("order " + order + " placed");
            if (order == 400) try { pay(60); } catch (Exception e) { log.log(Level.SEVERE, "no payment", new RuntimeException(e)); }
          }
        }
      }`,
  });
  await must(["sh", "-c", `${which("java")} -Duser.language=en Shop.java 2>java.log`], { cwd: client.home });
  const patterns = await patternsOf(client, "java.log");
  assert.match(patterns, /\[1,000×, .*\]\n<time> Shop main\nINFO: order <A> placed\n {2}A is from 0 to 999/);
  assert.match(
    patterns,
    /\[1× error, .*\]\n.* Shop main\nSEVERE: no payment\njava.lang.RuntimeException[^×]*Caused by: java.lang.NumberFormat[^×]*Shop.pay/,
  );
});

Deno.test("sshd: one unknown user among its debugging", async () => {
  await using server = await startServer({ sshd: ["LogLevel DEBUG1"] });
  await using client = makeClient({ server, prompts });
  for (const user of [server.user, "mallory", server.user, server.user]) await client.ssh(["-l", user, "web1", "true"]);
  writeFiles(client.home, { "sshd.log": server.log() });
  assert.match(await patternsOf(client, "sshd.log"), /\[1× warning, .*\]\nInvalid user mallory/);
});

Deno.test("dpkg: every line is counted, in few patterns", { ignore: !onDebian }, async () => {
  await using client = makeClient({ prompts });
  await run(["sh", "-c", "head -n 3000 /var/log/dpkg.log >dpkg.log"], { cwd: client.home });
  const counts = [...(await patternsOf(client, "dpkg.log", 65_536)).matchAll(/^\[([\d,]+)×/gm)].map(([, count]) =>
    Number(count.replace(",", ""))
  );
  assert.ok(counts.length < 100);
  assert.equal(counts.reduce((a, b) => a + b), Deno.readTextFileSync(`${client.home}/dpkg.log`).split("\n").length - 1);
});
