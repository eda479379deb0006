import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { localHost } from "../../lib/host/local.ts";
import { openToolbox } from "../../lib/tools/toolbox.ts";
import { makeClient } from "../lab/client.ts";
import { exists, LINUX, until, which } from "../lab/process.ts";
import { startRelay } from "../lab/relay.ts";
import { ISOLATED, startServer } from "../lab/server.ts";
import { call, connectTo, running, sh } from "./fixture.ts";
import { startTools, testTools } from "./toolboxes.ts";

const jobOf = ({ text }) => text.match(/^(\S+)\/status/m)[1];

async function commands(t, { host, toolbox }) {
  const bash = (command, more, options) => call(toolbox, "bash", { command, ...more }, options);
  const read = async (path) => (await call(toolbox, "read", { path })).text;
  const nap = `sleep 8${String(Math.random()).slice(2, 7)}`;
  const napsEnd = () => until(async () => !await running(host, nap));
  const start = toolbox.directory;

  await t.step("gives both streams, the status and the duration", async () => {
    const result = await bash(`echo "it's é"; printf '%s' 'a\\nb' >&2\nexit 3`);
    assert.match(result.text, /^it's é\na\\nb\n\[exit status 3, \d+\.\d\d s\]$/);
    assert.deepEqual([result.status, result.failed], [3, true]);
    assert.equal((await bash("if then (")).status, 2);
    assert.match((await bash("set -x; exec >out; echo hi")).text, /^\++ exec\n\++ echo hi\n\[exit status 0/);
    assert.equal(await read("out"), "hi\n");
  });

  await t.step("the directory persists, and one that is gone runs nothing", async () => {
    assert.match((await bash("mkdir 'a b' && cd 'a b'; echo x >f; false")).text, /now in .*\/a b\]$/);
    assert.equal(await read("f"), "x\n");
    await bash("rm -r ../'a b'");
    await assert.rejects(bash("echo never"), /was not run/);
    await toolbox.changeDirectory(start);
  });

  await t.step("it persists after exit, set -e and a trap, but not from a subshell", async () => {
    const ends = { "exit 3": 3, "set -ex; false": 1, "trap : EXIT": 0, "(cd /; exit 4)": 4 };
    for (const [end, status] of Object.entries(ends)) {
      const result = await bash(`mkdir -p sub; cd sub; ${end}`);
      assert.deepEqual([result.status, toolbox.directory], [status, `${start}/sub`], end);
      assert.doesNotMatch(result.text, /_ps_/);
      await toolbox.changeDirectory(start);
    }
  });

  await t.step("exports last, with any bytes, until they are unset", async () => {
    await bash(`export ONE="it's \\"a\\"\n\\$b \\\\" TWO=$(printf 'caf\\351') GONE=1; local=1; exit 3`);
    await bash("unset GONE; (export SUB=1)");
    assert.match((await bash('echo "$ONE|$TWO|${GONE-no}$SUB$local"')).text, /^it's "a"\n\$b \\\|café\|no\n\[/);
    await bash("unset ONE TWO");
  });

  await t.step("nothing waits for stdin, a pager or a terminal", async () => {
    const { text } = await bash("cat; echo $PAGER; (: </dev/tty) 2>/dev/null || echo no terminal");
    assert.match(text, /^cat\nno terminal\n/);
  });

  await t.step("no command line shows the command", async () => {
    const lines = LINUX ? "cat /proc/[0-9]*/cmdline" : "ps -Aww -o args=";
    assert.doesNotMatch((await bash(`${lines} | grep -c 'hunte[r]2' # hunter2`)).text, /^[1-9]/);
  });

  await t.step("a timeout kills the whole job and keeps its output", async () => {
    const result = await bash(`echo so far; trap '' TERM; (${nap} &); ${nap} | cat`, { timeout: 1 });
    assert.match(result.text, /^so far\n\[timed out after 1 s/);
    assert.deepEqual([result.status, result.failed], [undefined, true]);
    await napsEnd();
  });

  await t.step("output is live, and an abort kills the whole job", async () => {
    const stop = new AbortController();
    const options = { signal: stop.signal, onOutput: (text) => stop.abort(text) };
    await assert.rejects(bash(`(${nap} &); echo going; ${nap}`, {}, options), /going/);
    await napsEnd();
  });

  await t.step("a daemon that keeps printing neither blocks the call nor dies with it", async () => {
    const daemon = "until [ -e go ]; do echo noise; sleep 0.05; done; echo last; echo survived >proof";
    assert.equal((await bash(`sh -c '${daemon}' & echo started`, { timeout: 20 })).status, 0);
    assert.match((await bash("sleep 0.3; echo quiet; : >go")).text, /^quiet\n\[exit/);
    await until(async () => (await sh(host, `cat '${start}/proof'`)).text === "survived\n");
  });

  await t.step("long output keeps both ends, and endless output is stopped", async () => {
    const { text } = await bash("i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); echo line $i; done");
    assert.ok(Buffer.byteLength(text) < 50_000);
    assert.match(text, /^line 1\n[^]*\d\n\[\d+ of 208894 bytes cut here\]\nline \d+\n[^]*line 20000\n\[exit status 0/);
    assert.match((await bash("cat /dev/zero")).text, /\[stopped: over 100 MB of output\]$/);
    await until(async () => !await running(host, "cat /dev/zero"));
  });

  await t.step("a background job's output and status are read later", async () => {
    const job = jobOf(await bash("echo one; until [ -e on ]; do sleep 0.05; done; exit 4", { background: true }));
    await until(async () => await read(`${job}/output`) === "one\n");
    assert.equal(await read(`${job}/status`), "running\n");
    await bash(": >on");
    await until(async () => await read(`${job}/status`) === "exit status 4\n");

    const jobs = async (args) => (await call(toolbox, "jobs", args)).text;
    const id = job.slice(-8);
    assert.equal(await jobs({ action: "wait", id }), `one\n[job ${id}: exit status 4]`);

    const long = jobOf(await bash(`echo begun; (${nap} &); ${nap}`, { background: true }));
    const other = long.slice(-8);
    await until(async () =>
      await jobs({ action: "wait", id: other, timeout: 0 }) === `begun\n[job ${other}: still running]`
    );
    assert.match(await jobs({}), new RegExp(`^${other}  running  echo begun`, "m"));
    assert.match(await jobs({ action: "wait", id: other, timeout: 1 }), /still running/);
    assert.match(await jobs({ action: "stop", id: other }), /^begun\n(.*\n)?\[job \w+: exit status 143\]$/);
    await napsEnd();
    await bash(`rm -r ${long}`);
    await assert.rejects(jobs({ action: "wait", id: other }), /there is no job/);

    const timed = jobOf(await bash(nap, { background: true, timeout: 1 }));
    const loud = jobOf(await bash("cat /dev/zero", { background: true }));
    await until(async () => /timed out/.test(await read(`${timed}/output`)));
    await until(async () => /too much output/.test((await sh(host, `tail -c 50 ${loud}/output`)).text));
    await until(async () => /exit.*exit/s.test(await read(`${timed}/status`) + await read(`${loud}/status`)));
    await bash(`rm -r ${job} ${timed} ${loud}`);
  });
}

testTools("bash", commands);

Deno.test("bash where mksh is the only sh", async (t) => {
  await using tools = await startTools({ commands: { sh: which("mksh"), dash: which("mksh") } });
  await commands(t, tools);
});

Deno.test("a background job detaches where sh is mksh", async () => {
  await using tools = await startTools({ commands: { sh: which("mksh") } });
  const job = jobOf(await tools.tool("bash", { command: "sleep 20", background: true }));
  assert.equal(await tools.text("read", { path: `${job}/status` }), "running\n");
  await tools.tool("bash", { command: `kill $(cat ${job}/pid)` });
});

Deno.test("bash on this machine", async (t) => {
  const [host, directory] = [localHost(), Deno.realPathSync(Deno.makeTempDirSync())];
  const toolbox = await openToolbox(host);
  await toolbox.changeDirectory(directory);
  await commands(t, { host, toolbox }).finally(() => Deno.removeSync(directory, { recursive: true }));
});

const PROFILES = {
  bash: { ".bash_profile": "echo hello; PATH=$HOME/tools:$PATH; sleep 1 &" },
  zsh: { ".zprofile": "printf hello; PATH=$HOME/tools:$PATH" },
  fish: { ".config/fish/config.fish": "status is-login; and set -x PATH $HOME/tools $PATH" },
  tcsh: { ".login": "setenv PATH $HOME/tools:$PATH\n" },
};
for (const [shell, profile] of Object.entries(PROFILES)) {
  Deno.test(`commands have the login PATH of ${shell}`, async () => {
    await using tools = await startTools({ shell, files: { ...profile, "tools/deploy": "#!/bin/sh\necho deployed" } });
    assert.match(await tools.text("bash", { command: "deploy" }), /^deployed\n/);
  });
}

Deno.test("commands have what an interactive login has, its functions too", async () => {
  const files = {
    ".profile": 'export FROM_PROFILE="a b" PAGER=less; . ~/.bashrc',
    ".bashrc":
      "case $- in *i*) ;; *) return ;; esac\necho Welcome\nPATH=$HOME/v1:$PATH\nnvm() { PATH=$HOME/$2:$PATH; }\n",
    ".bash_history": "earlier\n",
    "v1/node": "#!/bin/sh\necho one",
    "v2/node": "#!/bin/sh\necho two",
  };
  await using tools = await startTools({ files, setup: 'chmod +x "$HOME"/v?/node' });
  const bash = (command) => tools.text("bash", { command });
  assert.match(await bash('node; echo "$FROM_PROFILE $PAGER"'), /^one\na b cat\n\[/);
  await bash("nvm use v2");
  assert.match(await bash("node"), /^two\n/);
  assert.equal(Deno.readTextFileSync(`${tools.server.home}/.bash_history`), "earlier\n");
});

Deno.test("commands and new files get the login's umask, and commands its limit of open files", async () => {
  await using tools = await startTools({ files: { ".profile": "umask 027; ulimit -S -n 200" } });
  assert.match(await tools.text("bash", { command: "ulimit -S -n; : >made" }), /^200\n/);
  await tools.text("write", { path: "new/written", content: "x" });
  const modeOf = (name) => (Deno.statSync(`${tools.server.home}/${name}`).mode & 0o777).toString(8);
  assert.deepEqual(["made", "new", "new/written"].map(modeOf), ["640", "750", "640"]);
});

Deno.test("what only an interactive zsh or fish exports applies too", async () => {
  const files = {
    ".zshrc": "export WHO=zsh",
    ".config/fish/config.fish": "status is-interactive; and set -gx WHO fish",
  };
  for (const shell of ["zsh", "fish"]) {
    await using tools = await startTools({ shell, files });
    assert.match(await tools.text("bash", { command: "echo $WHO" }), new RegExp(`^${shell}\\n`));
  }
});

Deno.test("a .bashrc that starts another shell leaves the login's exports, and that is said", async () => {
  const files = { ".profile": "export KEPT=yes; case $- in *i*) exec sh ;; esac" };
  await using tools = await startTools({ files });
  assert.match(await tools.text("bash", { command: "echo $KEPT" }), /^yes\n/);
  assert.match(tools.toolbox.system.shortfall, /interactive shell/);
});

Deno.test("a Python environment stays active until it is deactivated", async () => {
  which("python3");
  await using tools = await startTools();
  const bash = (command) => tools.text("bash", { command });
  await bash("python3 -m venv --without-pip .venv && source .venv/bin/activate");
  assert.match(await bash("command -v python3"), /\.venv\/bin\/python3\n/);
  assert.match(await bash("deactivate"), /^\[exit status 0/);
  assert.doesNotMatch(
    await bash('command -v python3; echo "$VIRTUAL_ENV"; type deactivate 2>/dev/null'),
    /venv|function/,
  );
});

Deno.test("a read does not wait behind a build, as root either", { ignore: !ISOLATED }, async () => {
  await using tools = await startTools({ sudo: "nopasswd", files: { notes: "text" } });
  for (const sudo of [false, true]) {
    const building = tools.text("bash", {
      command: `: >begun${sudo}; until [ -e go ]; do sleep 0.05; done; rm go; echo built`,
      sudo,
    });
    await until(() => exists(`${tools.server.home}/begun${sudo}`));
    assert.equal(await tools.text("read", { path: "notes", sudo }), "text");
    assert.match(await tools.text("bash", { command: "cat notes", sudo }), /^text\n/);
    Deno.writeTextFileSync(`${tools.server.home}/go`, "");
    assert.match(await building, /^built\n/);
  }
});

Deno.test("after a lost link, commands finish within their timeouts and jobs can be read", async () => {
  await using server = await startServer();
  await using relay = await startRelay(server);
  await using client = makeClient({ server: relay });
  await using host = await connectTo(client);
  const toolbox = await openToolbox(host);
  const wait = "until [ -e go ]; do echo waiting; sleep 0.05; done";
  const job = jobOf(await call(toolbox, "bash", { command: wait, background: true }));
  for (const args of [{ command: `${wait}; : >upgraded` }, { command: "echo hi; sleep 999", timeout: 1 }]) {
    await assert.rejects(call(toolbox, "bash", args, { onOutput: relay.cut }), /outcome is unknown/);
  }
  await call(toolbox, "bash", { command: "sleep 0.3; : >go" });
  await until(() => exists(`${server.home}/upgraded`));
  await until(async () => (await call(toolbox, "read", { path: `${job}/status` })).text === "exit status 0\n");
  await call(toolbox, "bash", { command: `rm -r ${job}` });
  await host.close();
  await server.waitUntilClean();
});
