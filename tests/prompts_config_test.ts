// analyze-config and fix-config, with the files that a configuration includes and what its checker says.
import assert from "node:assert/strict";
import { makeClient } from "./lab/client.ts";
import { which, writeFiles } from "./lab/process.ts";
import { echo, startProvider } from "./lab/provider.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const edit = (path, search, replacement) =>
  `${path}\n<<<<<<< SEARCH\n${search}\n=======\n${replacement}\n>>>>>>> REPLACE\n`;
const lastSent = (provider) => provider.requests.at(-1).body.messages.at(-1).content;

const SITE = "server {\n  listen 127.0.0.1:1 deflaut_server;\n  include snippets/headers.conf;\n}\n";
const HEADERS = "add_header X-One 1;\nadd_heder X-Two 2;\n";
const NGINX = {
  "nginx.conf": "pid /tmp/lab-nginx.pid;\nevents {}\nhttp {\n  access_log off;\n  include sites-enabled/*;\n}\n",
  "sites-available/app": SITE,
  "snippets/headers.conf": HEADERS,
};

Deno.test("fix-config mends nginx where the fault lies", { ignore: !ISOLATED }, async (t) => {
  const setup = `mount -t tmpfs -o mode=755 none /etc/nginx; mount -t tmpfs none /var/lib/nginx; mkdir -p /var/log/nginx
    ln -s $HOME/nginx/* /etc/nginx; mkdir /etc/nginx/sites-enabled; ln -s ../sites-available/app /etc/nginx/sites-enabled`;
  const site = SITE.replace("127.0.0.1:1", "unix:/run/lab-nginx.sock");
  const tree = { ...NGINX, "nginx.conf": NGINX["nginx.conf"].replace("/tmp/", "/run/"), "sites-available/app": site };
  const files = Object.fromEntries(Object.entries(tree).map(([name, text]) => [`nginx/${name}`, text]));
  await using lab = await startLab({ server: { files, setup, sudo: "nopasswd" } });
  const { provider, server } = lab;
  const read = () =>
    ["sites-available/app", "snippets/headers.conf"].map((name) =>
      Deno.readTextFileSync(`${server.home}/nginx/${name}`)
    );
  const terminal = await lab.login();
  const answer = async (question, reply) => (await terminal.waitFor(question), terminal.type(reply));

  await t.step("the error and the included files reach the model, and a second try gets the next error", async () => {
    provider.script = [
      `It is misspelt.\n${
        edit("/etc/nginx/sites-enabled/app", site.split("\n")[1], site.split("\n")[1].replace("deflaut", "default"))
      }`,
      edit("/etc/nginx/snippets/headers.conf", "add_heder X-Two 2;", "add_header X-Two 2;"),
    ];
    await terminal.type(
      `fix-config /etc/nginx/nginx.conf --sudo --apply --check '${which("nginx")} -t'; echo "[status $?]"`,
    );
    await answer(/It is misspelt[^]*\+.*default_server[^]*\[y\/N\]$/, "y");
    assert.match(
      lastSent(provider),
      /invalid parameter "deflaut_server" in \S+app:2[^]*sites-enabled\/app\.\n[^]*add_heder/,
    );
    await terminal.waitFor(/\[t\/k\/R\]$/);
    assert.deepEqual(read(), [site, HEADERS]);
    await terminal.type("t");
    await answer(/\[t\/k\/R\] t[^]*\+.*default_server[^]*\+add_header X-Two[^]*\[y\/N\]$/, "y");
    assert.match(lastSent(provider), /unknown directive "add_heder"/);
    await terminal.waitFor(/test is successful[^]*\[status 0\]/);
    assert.deepEqual(read(), [site.replace("deflaut", "default"), HEADERS.replace("heder", "header")]);
  });

  await t.step("--undo takes both files back", async () => {
    await terminal.type("fix-config --undo --sudo");
    await answer(/--undo --sudo[^]*\[y\/N\]$/, "y");
    await terminal.waitFor("took back");
    assert.deepEqual(read(), [site, HEADERS]);
  });
});

Deno.test("includes are followed on the smallest server", { ignore: !ISOLATED }, async () => {
  const files = { "a.conf": "include d\ninclude gone.conf\n", "d/b c": "include ../a.conf\nb = 1\n" };
  await using lab = await startLab({ server: { dropbear: true, files } });
  const { stdout, stderr } = await lab.run("analyze-config a.conf");
  assert.match(
    stdout,
    /1: include d\n[^]*It includes d\/b c[^]*2: b = 1\n<\/config>\n\nIncluded, but not shown: gone.conf \(not found\)/,
    stderr,
  );
});

Deno.test("configuration files on this machine", async (t) => {
  await using provider = startProvider(echo);
  await using client = makeClient({ config: provider.config, files: { ...NGINX, "sites-enabled/app": SITE } });
  const { requests } = provider;
  const run = (script, line, options) => {
    [provider.script, requests.length] = [script, 0];
    return client.sh(line.replace("@", "promptssh run "), options);
  };

  await t.step("line numbers are the file's, and hide no secret from the masking", async () => {
    const key = `-----BEGIN PRIVATE KEY-----\n${
      "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n".repeat(3)
    }-----END PRIVATE KEY-----\n`;
    await run("ok", "@analyze-config", { stdin: `requirepass swordfish99\n${key}last line\n` });
    assert.match(lastSent(provider), /\n1: requirepass PSSH_SECRET_\w+\n[^]*\n7: last line\n<\/config>/);
    assert.doesNotMatch(requests[0].text, /swordfish|MIIE/);
  });

  await t.step("every value in a file of credentials is masked, whichever prompt reads it", async () => {
    writeFiles(client.home, { ".env": "MAPS=tulips\n" });
    for (const line of ["@ask -f .env why", "@explain -f .env", "@analyze-config .env", "@fix-config .env"]) {
      await run("NO CHANGES", line);
      assert.match(lastSent(provider), /MAPS=PSSH_SECRET_/, line);
    }
  });

  await t.step("one line of a long file costs one edit, and the whole file is printed", async () => {
    const text = Array.from({ length: 800 }, (_, n) => `setting_${n} = ${n}\t# what it does\r\n`).join("");
    const { stdout } = await run(edit("", "setting_7 = 7", "setting_7 = 8"), "@fix-config", { stdin: text });
    assert.equal(stdout, text.replace("_7 = 7", "_7 = 8"));
  });

  await t.step("an edit that does not fit goes back once", async () => {
    const [bad, good] = [edit("", "add_head", "x"), edit("", "add_heder X-Two 2;", "x")];
    assert.equal((await run([bad, good], "@fix-config snippets/headers.conf")).stdout, "add_header X-One 1;\nx\n");
    assert.match(lastSent(provider), /did not work: an edit replaces lines that no file has/);
    const { status, stdout } = await run(bad, "@fix-config snippets/headers.conf");
    assert.deepEqual([status, stdout, requests.length], [1, "", 2]);
  });

  await t.step("a refusal or an unclosed fence prints nothing", async () => {
    for (const answer of ["I can't help with that file.", "```\nadd_header X-One 1;\n"]) {
      const { status, stdout } = await run(answer, "@fix-config snippets/headers.conf");
      assert.deepEqual([status, stdout], [1, ""]);
    }
  });

  await t.step("a message that quotes the answer holds no secret", async () => {
    for (const form of ["Keep % as it is.", edit("", "no such %", "x"), "NO CHANGES: % is fine."]) {
      const script = ({ text }) => form.replace("%", text.match(/PSSH_SECRET_[0-9a-f]{8}/)[0]);
      const { stderr } = await run(script, "@fix-config", { stdin: "a = 1\npassword = hunter2hunter2\n" });
      assert.match(stderr, /Keep \[redacted\] as|no file has\n|\[redacted\] is fine/);
      assert.doesNotMatch(stderr, /hunter2/);
    }
  });

  await t.step("a change to an included file never passes for the named file", async () => {
    const { status, stdout, stderr } = await run(edit("", "add_heder X-Two 2;", "x"), "@fix-config nginx.conf");
    assert.match(stderr, /the change is in snippets\/headers.conf[^]*--apply/);
    assert.deepEqual([status, stdout], [1, ""]);
  });

  await t.step("piped text is used or the user is told, and a loop's list is not swallowed quietly", async () => {
    await run("NO CHANGES", "echo 'unknown directive in x:2' | @fix-config --path nginx.conf");
    assert.match(lastSent(provider), /<output>\nunknown directive in x:2\n/);
    assert.match(
      (await run("ok", "echo error | @analyze-config nginx.conf")).stderr,
      /does not read stdin when a file is named/,
    );
    assert.match(
      (await run("ok", "echo /etc/next.conf | @fix-config nginx.conf")).stderr,
      /list of files[^]*<\/dev\/null/,
    );
  });

  await t.step("a file of credentials is not sent for being included, and the blamed one of many is", async () => {
    const sites = Array.from({ length: 250 }, (_, n) => [`many/s${n + 100}`, `site ${n + 100}\n`]);
    writeFiles(client.home, {
      "top.conf": `include .pgpass\ninclude ${client.home}/many/*\n`,
      ".pgpass": "tiger",
      ...Object.fromEntries(sites),
    });
    const { stderr } = await run("ok", `@fix-config top.conf --dry --check 'echo bad in $PWD/many/s349:1' >dry`);
    const sent = Deno.readTextFileSync(`${client.home}/dry`);
    assert.ok(sent.includes("site 349") && !sent.includes("site 348") && !sent.includes("tiger"), stderr);
    assert.match(stderr, /not read: .pgpass \(holds credentials\), \S+ \(too much to send\)/);
  });

  await t.step("--no-includes sends the named file alone, and is suggested when the model has no room", async () => {
    await run("NO CHANGES", "@fix-config nginx.conf --no-includes");
    assert.doesNotMatch(lastSent(provider), /It includes/);
    const full = { status: 400, text: "This model's maximum context length is 4096 tokens" };
    assert.match((await run(full, "@analyze-config nginx.conf")).stderr, /hint: .*--no-includes/);
  });

  await t.step("a checker that is not there fails before a model is asked", async () => {
    assert.match((await run("ok", "@fix-config nginx.conf --check 'ngnix -t'")).stderr, /ngnix is not found/);
    assert.equal(requests.length, 0);
  });

  await t.step("howto warns on stderr of a command that destroys something", async () => {
    const { stdout, stderr } = await run("```sh\nrm -r old\n```", "@howto clean up");
    assert.deepEqual([stdout, stderr], ["rm -r old\n", "promptssh: warning: this command deletes files (rm)\n"]);
  });
});

Deno.test("fix-config refuses an answer that blanks a secret out", async () => {
  const file = "user = app\npassword = hunter2-Zq81x\nport = 80x\n";
  for (const blank of ["<redacted>", "********", "your_password_here"]) {
    await using provider = startProvider(`\`\`\`\nuser = app\npassword = ${blank}\nport = 80\n\`\`\``);
    await using client = makeClient({ config: provider.config, files: { "app.conf": file } });
    const { status, stdout, stderr } = await client.run(["run", "fix-config", "app.conf"]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /a secret in app.conf was blanked out/);
  }
});
