// The user's machine: a private HOME, and an ssh that reads only that HOME's config.
import { rmSync } from "node:fs";
import { quote } from "../../lib/base/sh.ts";
import { must, run, Unavailable, which, writeFiles } from "./process.ts";
import { openTerminal } from "./terminal.ts";

const PROJECT = new URL("../..", import.meta.url).pathname;
const { denoDir } = JSON.parse(await must([Deno.execPath(), "info", "--json"]));

/** `deno task test` names the bundle's launcher here. Without it, tests run the source. */
const PROGRAM = Deno.env.get("PROMPTSSH_UNDER_TEST");
const FROM_SOURCE = `DENO_DIR=${quote(denoDir)} exec ${
  quote(Deno.execPath(), "run", "-A", "--quiet", "--config", `${PROJECT}deno.json`, `${PROJECT}main.ts`)
}`;

/**
 * Options:
 * - `server`: becomes the host `web1`; `servers` gives more as `{ name: server }`.
 * - `config`: the text of config.toml. `prompts`: `{ name: text }`. `files`: `{ "relative/path": content }` for HOME.
 * - `sshConfig`: text that goes first in ssh's config. `env`: more variables. `program`: another promptssh.
 * - `ssh`: the path of another ssh.
 */
export function makeClient(options = {}) {
  const { server, config, prompts = {}, files = {}, sshConfig = "", program = PROGRAM } = options;
  const servers = { ...(server && { web1: server }), ...options.servers };
  const home = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "lab" }));
  const hosts = Object.entries(servers).map(([name, { port, user, key }]) =>
    `Host ${name}\n  HostName 127.0.0.1\n  Port ${port}\n  User ${user}\n  IdentityFile ${key}\n`
  );
  const knownHosts = Object.values(servers).map(({ port, root }) =>
    `[127.0.0.1]:${port} ${Deno.readTextFileSync(`${root}/host_key.pub`)}`
  );
  writeFiles(home, {
    // ssh takes `~` from the password file, not from HOME.
    "bin/ssh": `#!/bin/sh\nexec ${options.ssh ?? which("ssh")} -F ${home}/.ssh/config "$@"\n`,
    "bin/promptssh": `#!/bin/sh\n${program ? `exec ${quote(program)}` : FROM_SOURCE} "$@"\n`,
    ".ssh/config": `${sshConfig}\n${hosts.join("")}Host *\n  UserKnownHostsFile ${home}/.ssh/known_hosts\n` +
      "  GlobalKnownHostsFile /dev/null\n  IdentityFile none\n  IdentitiesOnly yes\n  KexAlgorithms curve25519-sha256\n",
    // Finding none here, curl would read the real user's.
    ".curlrc": "",
    ".ssh/known_hosts": knownHosts.join(""),
    ...(config !== undefined && { ".config/promptssh/config.toml": config }),
    ...Object.fromEntries(Object.entries(prompts).map(([name, text]) => [promptPath(name), text])),
    ...files,
  });
  Deno.mkdirSync(`${home}/tmp`);
  const env = {
    HOME: home,
    TMPDIR: `${home}/tmp`,
    PATH: `${home}/bin:${Deno.env.get("PATH")}`,
    LANG: Deno.build.os === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    // Nothing listens on port 1, so no test can find a real Ollama.
    OLLAMA_HOST: "127.0.0.1:1",
    DENO_NO_UPDATE_CHECK: "1",
    // macOS's bash would recommend zsh on every screen.
    BASH_SILENCE_DEPRECATION_WARNING: "1",
    ...options.env,
  };
  const inHome = (more = {}) => ({ cwd: home, ...more, env: { ...env, ...more.env } });
  const terminals = [];

  const client = {
    home,
    env,
    program: `${home}/bin/promptssh`,
    /** promptssh, plain ssh, or a line of sh. Each gives `{ status, stdout, stderr, bytes }`. */
    run: (args, more) => run([client.program, ...args], inHome(more)),
    ssh: (args, more) => run([`${home}/bin/ssh`, ...args], inHome(more)),
    sh: (line, more) => run(["/bin/sh", "-c", line], inHome(more)),
    /** What a session has left on this machine: its files, and the processes that name them. */
    async leftovers() {
      const processes = (await must(["ps", "-Aww", "-o", "args="])).split("\n").filter((line) =>
        line.includes(`${home}/tmp/`)
      );
      return [...Array.from(Deno.readDirSync(`${home}/tmp`), ({ name }) => name), ...processes];
    },
    writePrompt: (name, text) => writeFiles(home, { [promptPath(name)]: text }),
    /** A terminal with a local bash, whose prompt is `local$ `. Given `args`, promptssh has been started in it. */
    async terminal(args) {
      const trouble = Deno.env.get("LAB_NO_TERMINAL");
      if (trouble && hosts.length) throw new Unavailable(`sshd cannot give an account a terminal here: ${trouble}`);
      const terminal = await openTerminal(`${home}/tmux${terminals.length}`, env);
      terminals.push(terminal);
      if (args) await terminal.type(`promptssh ${quote(...args)}; echo "[exit $?]"`);
      return terminal;
    },
    async [Symbol.asyncDispose]() {
      for (const terminal of terminals) await terminal.close();
      await run(["rm", "-rf", home]);
      // A session that has just been hung up may still record its calls there.
      addEventListener("unload", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
    },
  };
  return client;
}

function promptPath(name) {
  return `.config/promptssh/prompts/${name}.prompt`;
}
