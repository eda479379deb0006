// The shell is the one that plain ssh gives, and whatever goes wrong in our start-up, there is one.
import assert from "node:assert/strict";
import { until, which } from "./lab/process.ts";
import { ISOLATED, PASSWORD } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";
import { asSh, bsdServer, NO_LC, unpacked } from "./lab/systems.ts";

const root = { ignore: !ISOLATED };
const PS1 = "PS1='web1$ '\n";

/** What a login shows, and then what `line` prints, under ssh and under promptssh. */
async function compare(lab, line, { before = "", ready = /web1\$$/ } = {}) {
  const seen = [];
  for (const program of ["ssh", "promptssh"]) {
    const terminal = await lab.client.terminal();
    await terminal.type(`${before}${program} web1`);
    const greeting = (await terminal.waitFor(ready)).replace(/^.*\n/, "");
    seen.push({ greeting, printed: await terminal.command(line), terminal });
  }
  const [plain, ours] = seen;
  return { plain, ours };
}

const GUARDED =
  `[ -n "$LOADED" ] && return\nexport LOADED=1 PATH=/opt/module:$PATH\nalias rm='rm -i'\nmine() { echo mine; }\n`;
const GUARDS = {
  bash: { ".bashrc": GUARDED, ".profile": `${PS1}PATH=/usr/bin:/bin; . ~/.bashrc` },
  zsh: { ".zshenv": GUARDED },
  fish: {
    ".config/fish/conf.d/guard.fish":
      "if not set -q LOADED; set -gx LOADED 1; set -gx PATH /opt/module $PATH; function mine; echo mine; end; end\n",
  },
  tcsh: {
    ".tcshrc":
      "set prompt='web1$ '\nif (! $?LOADED) then\nsetenv LOADED 1\nsetenv PATH /opt/module:$PATH\nalias mine echo mine\nendif\n",
  },
};
const SYSTEMS = { "": {}, ", without /proc": bsdServer() };
for (const [shell, files] of Object.entries(GUARDS)) {
  for (const [where, system] of Object.entries(SYSTEMS)) {
    Deno.test(`${shell}: an include guard, and what is added to PATH, act once${where}`, root, async () => {
      const path = `/run/host/${shell}`;
      await using lab = await startLab({ server: { ...system, shell: where ? path : shell, files } });
      const line = "mine; env | sed -n 's/^PATH=//p' | tr : '\\n' | grep -v promptssh | xargs";
      const { plain, ours } = await compare(lab, line);
      assert.match(plain.printed, /^mine\n.*\/opt\/module/);
      assert.equal(ours.printed, plain.printed);
      assert.equal((await lab.run(`true say; ${line}`)).stdout, (await lab.client.ssh(["web1", line])).stdout);
    });
  }
}

for (const accepted of [true, false]) {
  Deno.test(
    `without /proc, the variables that sshd gave are whole${accepted ? "" : ", also without LC_*"}`,
    root,
    async () => {
      const given = `X_WORDS="-Da -Db=c d" X_EMPTY= X_GLOB=* X_ACCENT=café X_QUOTE="it's" X_CHANGED=first`;
      const files = { ".bashrc": "export ONLY=1 ZDOTDIR=/z X_CHANGED=second; unset SHELL\n" };
      const sshd = [`SetEnv PATH=/usr/bin:/bin ${given}`];
      const setup = `${accepted ? "" : NO_LC}\n${bsdServer().setup}`;
      await using lab = await startLab({ server: { shell: "/run/host/bash", files, sshd, setup } });
      const { plain, ours } = await compare(lab, "env | grep -E '^(X_|ONLY|ZDOT|SHELL|HOME|LC_)' | sort");
      assert.match(plain.printed, /X_CHANGED=first\n[^]*X_WORDS=-Da -Db=c d\n/);
      assert.equal(ours.printed, plain.printed);
    },
  );
}

Deno.test(
  "without /proc, a value of several words is neither cut short nor taken for two variables",
  root,
  async () => {
    const sshd = [`SetEnv PATH=/usr/bin:/bin X_CHANGED="-a -b" X_PAIRS="-x X_INNER=1" X_BLANK="a "`];
    const files = { ".bashrc": 'X_CHANGED="-c $X_CHANGED"\n' };
    await using lab = await startLab({ server: { ...bsdServer(), shell: "/run/host/bash", files, sshd } });
    assert.equal(
      await (await lab.login()).command("env | grep ^X_ | sort | sed 's/$/./'"),
      "X_BLANK=a .\nX_CHANGED=-c -a -b.\nX_PAIRS=-x X_INNER=1.\n",
    );
  },
);

Deno.test("without /proc and LC_*, a start-up that had no room for ps gets it after a prompt", root, async () => {
  const prompts = Object.fromEntries(Array.from({ length: 15 }, (_, n) => [`my-prompt-${n}`, "text"]));
  const server = {
    shell: "/run/host/bash",
    files: { ".bashrc": "export ONLY=1\n" },
    setup: `${NO_LC}\n${bsdServer().setup}`,
  };
  await using lab = await startLab({ server, client: { prompts } });
  assert.equal(await (await lab.login()).command("test -e $_PS_DIR/listing || say it"), "said it\n");
  assert.equal(await (await lab.login()).command("echo ${ONLY-unset}"), "unset\n");
});

Deno.test("what only a command's start-up sets, exported or a umask, does not reach a login", root, async () => {
  await using lab = await startLab({ server: { files: { ".bashrc": "export ONLY=1 SHELL=/bin/false; umask 077\n" } } });
  const { plain, ours } = await compare(lab, "echo ${ONLY-unset} $SHELL; umask");
  assert.equal(ours.printed, plain.printed);
});

Deno.test("fish starts with status 0", async () => {
  const config = "set fish_greeting\nfunction fish_prompt; echo -n $status 'web1$ '; end\ntrue\n";
  await using lab = await startLab({ server: { shell: "fish", files: { ".config/fish/config.fish": config } } });
  assert.match(await (await lab.login()).screen(), /^0 web1\$$/m);
});

for (const sh of ["dash", "bash"]) {
  Deno.test(`a missing locale warns once, where /bin/sh is ${sh}`, root, async () => {
    await using lab = await startLab({
      server: { setup: asSh(sh) },
      client: { sshConfig: "SetEnv LC_ALL=xx_XX.UTF-8\n" },
    });
    const { plain, ours } = await compare(lab, "echo $LC_ALL");
    assert.equal(plain.greeting.match(/setlocale/g).length, 1);
    assert.equal(ours.greeting.match(/setlocale/g).length, 1, ours.greeting);
    assert.equal(ours.printed, plain.printed);
    assert.equal(await ours.terminal.command("say it"), "said it\n");
  });
}

Deno.test("the password's expiry and the MOTD are what PAM shows", root, async () => {
  const changed = Math.floor(Date.now() / 86_400_000) - 28;
  const setup = `
    cp -a /etc /run/etc; mount --bind /run/etc /etc
    sed -i 's/^\\(admin:[^:]*\\):19000:::/\\1:${changed}:0:30:7/' /etc/shadow; chgrp 42 /etc/shadow; chmod 640 /etc/shadow
    mkdir -p /run/motd.d /etc/motd.d; rm -rf /etc/update-motd.d
    echo dynamic >/run/motd.dynamic
    echo run-10 >/run/motd.d/10; echo etc-20 >/etc/motd.d/20; echo hidden >/run/motd.d/20
    echo silenced >/run/motd.d/30; ln -s /dev/null /etc/motd.d/30; echo spaced >'/run/motd.d/40 x'`;
  await using lab = await startLab({ server: { sshd: ["UsePAM yes", "PrintMotd no"], setup } });
  const { plain, ours } = await compare(lab, "true");
  assert.match(plain.greeting, /expire in 2 days[^]*dynamic\nWelcome to the lab\nrun-10\netc-20\nspaced/);
  assert.equal(ours.greeting, plain.greeting);
});

Deno.test("Match sessiontype blocks apply as under ssh", root, async () => {
  const sshConfig = "Match sessiontype shell\n SetEnv LC_KIND=shell\nMatch sessiontype exec\n SetEnv LC_KIND=exec\n";
  await using lab = await startLab({ client: { ssh: unpacked("newest/bin/ssh"), sshConfig } });
  assert.equal(await (await lab.login()).command("say $LC_KIND"), "said shell\n");
  assert.equal((await lab.run("say $LC_KIND")).stdout, "said exec\n");
});

Deno.test("no script of a session uses `command exec`, which bash 3.2 undoes inside a function", () => {
  for (const folder of ["login", "channel"].map((name) => new URL(`../shell/${name}/`, import.meta.url))) {
    for (const { name } of Deno.readDirSync(folder)) {
      assert.doesNotMatch(Deno.readTextFileSync(new URL(name, folder)), /command exec/, name);
    }
  }
});

Deno.test("a command's text shows in ps no more than under ssh", root, async () => {
  const files = { "deploy.sh": "#!/bin/sh\nps -Aww -o args=\n" };
  for (const shell of ["bash", "zsh"]) {
    await using lab = await startLab({ server: { shell, files } });
    for (const command of ["DB_PASSWORD=hunter2 ./deploy.sh", "pgrep -f deploy.sh"]) {
      const [ours, plain] = [await lab.run(command), await lab.client.ssh(["web1", command])];
      assert.deepEqual([ours.stdout.includes("hunter2"), ours.status], [false, plain.status], `${shell}: ${command}`);
      assert.equal(ours.stdout === "", plain.stdout === "");
    }
  }
});

// Debian's own xonshrc resets PATH.
const OTHER_SHELLS = {
  xonsh: { ".xonshrc": "$PROMPT = 'web1$ '\n$SHELL_TYPE = 'readline'\n$PATH.append($_PS_BIN)\n" },
  elvish: { ".config/elvish/rc.elv": "set edit:prompt = { put 'web1$ ' }\nset edit:rprompt = { }\n" },
};
for (const [shell, files] of Object.entries(OTHER_SHELLS)) {
  Deno.test(`${shell} gives its shell, with the prompts in PATH`, root, async () => {
    await using lab = await startLab({ server: { shell: which(shell), files } });
    const terminal = await lab.login();
    await terminal.type("say it");
    await terminal.waitFor("said it");
    const { stdout, status } = await lab.run("say so");
    assert.deepEqual({ stdout, status }, { stdout: "said so\n", status: 0 });
  });
}

const NO_PROC = "mount -t tmpfs -o ro none /proc";
const HAZARDS = {
  "an unset SHELL": "unset SHELL",
  "umask 0277": "umask 0277",
  "an empty PATH": "PATH=/nowhere",
  "set -eu and noclobber": "set -euC; export SHELLOPTS",
};
for (const [title, line] of Object.entries(HAZARDS)) {
  for (const setup of ["", NO_PROC]) {
    Deno.test(
      `${title} in .bashrc costs neither the shell nor the prompts${setup && ", without /proc"}`,
      root,
      async () => {
        const files = { ".bashrc": `${line}\n`, ".profile": PS1 };
        await using lab = await startLab({ server: { files, setup } });
        const terminal = await lab.login();
        assert.equal(await terminal.command("echo $0; echo in | pass"), "-bash\nin\n");
      },
    );
  }
}

for (
  const [title, line] of Object.entries({
    "sends a command's stderr away": "exec 2>/dev/null",
    "logs a command's output": "exec > >(tee -a ~/log) 2>&1",
    "closes a command's stdin": "exec </dev/null",
    "logs a command's output and closes its stdin": "exec > >(tee -a ~/log) 2>&1 <&-",
    "moves HOME": "mkdir -p ~/scratch; export HOME=~/scratch",
  })
) {
  Deno.test(`a .bashrc that ${title} leaves a login as it is under ssh`, root, async () => {
    await using lab = await startLab({ server: { files: { ".bashrc": `${line}\n`, ".profile": PS1 } } });
    const { plain, ours } = await compare(lab, "echo $0 $- $HOME $PWD; [ -t 2 ] && tty | tr -d 0-9");
    assert.equal(ours.printed, plain.printed);
    assert.equal(await ours.terminal.command("echo | xargs say it"), "said it\n");
    for (const { terminal } of [plain, ours]) await terminal.type("exit");
    await lab.server.waitUntilClean();
  });
}

Deno.test("after a .bashrc that takes all three streams from a command, a plain login is offered", root, async () => {
  await using lab = await startLab({ server: { files: { ".bashrc": "exec </dev/null >/dev/null 2>&1\n" } } });
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor("[Y/n]");
  await terminal.type("");
  await terminal.waitFor(/web1\$$/);
  assert.equal(await terminal.command("echo $0"), "-bash\n");
});

Deno.test("a start-up that is killed while it fills its directory ends in the user's shell", root, async () => {
  await using lab = await startLab({ server: { files: { ".bashrc": "ulimit -Sf 4\n", ".profile": PS1 } } });
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor("web1$");
  await terminal.type("exit 4");
  assert.equal(await terminal.exited(), 4);
  await lab.server.waitUntilClean();
});

for (const left of [1, 2, 4, 6, 8]) {
  Deno.test(`with ${left} processes left under ulimit -u there is a shell, and a command runs`, root, async () => {
    // Every lab's admin has one id, and the limit counts all of its processes.
    const id = 62_000 + Deno.pid % 1000;
    const setup = `sed s/:61001:61001:/:${id}:61001:/ /etc/passwd >/run/passwd; mount --bind /run/passwd /etc/passwd
      chown -R ${id} "$HOME"`;
    const files = { ".bashrc": `ulimit -u ${2 + left}\n`, ".profile": PS1 };
    await using lab = await startLab({ server: { files, setup } });
    const { stdout, status } = await lab.run("true say; /bin/echo ran; exit 3");
    assert.deepEqual({ stdout, status }, { stdout: "ran\n", status: 3 });
    await until(async () => (await lab.server.exec(`pgrep -u ${id}`)).stdout === "");
    const terminal = await lab.client.terminal(["web1"]);
    await terminal.waitFor("web1$");
    assert.equal(await terminal.command("/bin/echo ran"), "ran\n");
  });
}

Deno.test("a start-up that breaks after its greeting ends in the user's shell, in the same session", root, async () => {
  // env is what starts the second half of `main`.
  await using lab = await startLab({ server: { commands: { env: "/bin/false" }, auth: "password" } });
  const terminal = await lab.client.terminal(["web1"]);
  await terminal.waitFor(/assword:$/);
  await terminal.type(PASSWORD);
  await terminal.waitFor(/web1\$$/);
  assert.equal(await terminal.command("echo $0"), "-bash\n");
  await terminal.type("exit 4");
  assert.equal(await terminal.exited(), 4);
  assert.equal(lab.server.logins(), 1);
  await lab.server.waitUntilClean();
});
