// A real sshd or Dropbear on loopback.
//
// As root on Linux, a server has mount and process namespaces of its own, with real accounts (`admin` and `other`) that
// the machine never sees. Otherwise sshd runs as the current user and a wrapper stands in for the account's home and
// shell; tests that need more are marked `ignore: !ISOLATED`.
import { Buffer } from "node:buffer";
import { quote } from "../../lib/base/sh.ts";
import { exists, freePort, LINUX, must, run, until, which, writeFiles, writeProgram } from "./process.ts";

const NAMESPACES = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
/** In most containers not even root may make namespaces. */
export const ISOLATED = LINUX && Deno.uid() === 0 && (await run(["env", ...NAMESPACES, "true"])).status === 0;
const SHOW_MOTD = "cat /run/motd.dynamic /etc/motd /etc/motd.d/* /run/motd.d/* 2>/dev/null";
/** What a login prints. Without root it is this machine's own, as a terminal's `screen` gives it. */
export const MOTD = ISOLATED
  ? "Welcome to the lab\n"
  : (await run(["sh", "-c", SHOW_MOTD])).stdout.replace(/ +$/gm, "");
export const PASSWORD = "lab-password";
const PASSWORD_HASH =
  "$6$labsalt$7q5WcrqGiXe9t4NqzUCXSjXviufqgcnDIUsslgol0pBGXuN9KAvjtVPw4MwK4zK3.kVyl/JkP6hwBZrvg2QOW/";
const APPLETS = "sh ash cat chmod cp env find grep head id kill ln ls mkdir mkfifo mv rm sed sleep tail wc".split(" ");
const SFTP_SERVERS = ["/usr/lib/openssh", "/usr/libexec/openssh", "/usr/lib/ssh", "/usr/libexec"]
  .map((directory) => `${directory}/sftp-server`);
const IDS = { root: 0, admin: 61001, other: 61002 };

/**
 * Options:
 * - `shell`: the login shell's name (`ash` is BusyBox's) or path.
 * - `files`: `{ "relative/path": content }` for the home directory.
 * - `sshd`: lines of sshd_config, which win over the defaults.
 * - `program`: the path of another sshd.
 * - `auth`: `key`, `password` or `keyboard-interactive`.
 * - `dropbear`: Dropbear in a chroot that has only the smallest set of applets.
 * - `sudo`: `password` or `nopasswd`.
 * - `commands`: `{ name: path }` to put first in the server's PATH.
 * - `setup`: sh that runs as root in the server's namespaces before it starts, with `$HOME` set to admin's.
 */
export async function startServer(options = {}) {
  // Outside /tmp, which the server replaces with its own.
  const root = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "lab" }));
  const top = options.dropbear ? `${root}/chroot` : root;
  const home = options.dropbear ? `${top}/home/admin` : `${root}/home`;
  const port = freePort();
  Deno.chmodSync(root, 0o755);
  for (const path of [home, `${root}/other`, `${root}/bin`]) Deno.mkdirSync(path, { recursive: true });
  for (const path of [`${top}/tmp`, `${root}/shm`]) {
    Deno.mkdirSync(path);
    Deno.chmodSync(path, 0o1777);
  }
  for (const name of ["key", "host_key"]) {
    await must(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", `${root}/${name}`]);
  }
  for (const [name, path] of Object.entries(options.commands ?? {})) Deno.symlinkSync(path, `${root}/bin/${name}`);
  writeFiles(home, options.files ?? {});

  const script = options.dropbear ? await prepareDropbear(root, port, options) : prepareSshd(root, port, options);
  if (ISOLATED) await must(["chown", "-R", `${IDS.admin}:${IDS.admin}`, home]);
  const [program, ...args] = [...ISOLATED ? NAMESPACES : [], "sh", "-c", `exec 2>>${root}/log; set -e; ${script}`];
  writeFiles(root, { log: "" });
  const child = new Deno.Command(program, { args, stdin: "null", stdout: "null", stderr: "null" }).spawn();
  const log = () => Deno.readTextFileSync(`${root}/log`);
  let ended = false;
  child.status.then(() => ended = true);
  await until(() => ended || /Server listening|Not backgrounding/.test(log()), () => `the server to start:\n${log()}`);
  // Between freePort and the server's bind, another test's connection may have taken the port.
  if (ended && /Address already in use/.test(log())) {
    await must(["rm", "-rf", root]);
    return await startServer(options);
  }
  if (ended) throw new Error(`the server did not start:\n${log()}`);

  const server = {
    root,
    port,
    user: ISOLATED ? "admin" : (await must(["id", "-un"])).trim(),
    /** The home directory and /tmp as the test sees them. Only Dropbear's home has another path inside. */
    home,
    tmp: `${top}/tmp`,
    key: `${root}/key`,
    log,
    /** How many times someone has authenticated. */
    logins: () => log().match(/Accepted \S+ for|auth succeeded/g)?.length ?? 0,
    /** Runs sh on the server without ssh, as `root`, `admin` or `other`. */
    exec(command, { user = "root", ...rest } = {}) {
      if (!ISOLATED) return run(["env", `HOME=${home}`, "sh", "-c", command], rest);
      const enter = [`--mount=/proc/${child.pid}/ns/mnt`, `--pid=/proc/${child.pid}/ns/pid_for_children`];
      return run(["nsenter", ...enter, `--setuid=${IDS[user]}`, `--setgid=${IDS[user]}`, "sh", "-c", command], rest);
    },
    /** Our files, and where the server is isolated every process of admin's. */
    async leftovers() {
      // find complains of a directory that is removed under it. That counts as a leftover, until the next look.
      const { stdout, stderr } = await run(["find", server.tmp, `${root}/shm`, home, "-name", "*promptssh*"]);
      const files = stdout + stderr;
      // Under /run are the programs that lab/systems.ts sets aside.
      const processes = ISOLATED
        ? (await server.exec(
          `PATH=/run/ps:/run/host:$PATH LD_LIBRARY_PATH=/run/ps; export LD_LIBRARY_PATH; ps -u ${IDS.admin} -o args=`,
        )).stdout
        : "";
      return (files + processes).split("\n").filter(Boolean);
    },
    async waitUntilClean() {
      const describe = async () => `a clean server, but it has ${await server.leftovers()}`;
      await until(async () => (await server.leftovers()).length === 0, describe);
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.status;
      await until(async () => (await run(["rm", "-rf", root])).status === 0);
    },
  };
  return server;
}

function shellPath(root, name = "bash") {
  if (name.includes("/")) return name;
  if (name !== "ash") return which(name);
  Deno.symlinkSync(which("busybox"), `${root}/bin/ash`);
  return `${root}/bin/ash`;
}

function prepareSshd(root, port, { shell, sshd = [], auth = "key", sudo, setup = "", program = which("sshd") }) {
  if (sudo) which("sudo");
  const login = shellPath(root, shell);
  const only = (method) => auth === method ? "yes" : "no";
  const path = `${root}/bin:/usr/local/bin:/usr/bin:/bin${LINUX ? "" : ":/opt/homebrew/bin"}`;
  writeFiles(root, {
    sshd_config: [
      ...sshd,
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${root}/host_key`,
      `AuthorizedKeysFile ${root}/key.pub`,
      `PubkeyAuthentication ${only("key")}`,
      `PasswordAuthentication ${only("password")}`,
      `KbdInteractiveAuthentication ${only("keyboard-interactive")}`,
      ...auth === "keyboard-interactive" ? ["UsePAM yes"] : [],
      "PidFile none\nStrictModes no\nPrintLastLog no\nAcceptEnv LANG LC_*\nSubsystem sftp internal-sftp",
      // sshd starts the wrapper through the user's real shell, which must find none of their start-up files.
      ISOLATED
        ? `SetEnv PATH=${path}`
        : `SetEnv PATH=${path} HOME=${root}/other\nPermitUserRC no\nForceCommand exec ${root}/account`,
    ].join("\n") + "\n",
    // Does what sshd does for an account.
    account: `#!${which("bash")}
      export HOME=${root}/home SHELL=${login} TMPDIR=${root}/tmp PATH=${path} BASH_SILENCE_DEPRECATION_WARNING=1
      cd || exit
      command=$SSH_ORIGINAL_COMMAND
      unset OLDPWD SSH_ORIGINAL_COMMAND
      SHLVL=1
      [ "\${command% }" != internal-sftp ] || exec ${SFTP_SERVERS.find(exists)}
      [ -z "$command" ] || exec -a "\${SHELL##*/}" "$SHELL" -c "$command"
      [ ! -t 0 ] || [ -e .hushlogin ] || ${SHOW_MOTD}
      # bash's own exec would leave SHLVL set.
      ln -s "$SHELL" "${root}/bin/-\${SHELL##*/}" 2>/dev/null
      exec env -u SHLVL -- "-\${SHELL##*/}"`,
    "etc/passwd": [
      `root:x:0:0::${root}/other:/bin/sh`,
      "sshd:x:61000:61000::/run/sshd:/usr/sbin/nologin",
      `admin:x:${IDS.admin}:${IDS.admin}::${root}/home:${login}`,
      `other:x:${IDS.other}:${IDS.other}::${root}/other:/bin/sh\n`,
    ].join("\n"),
    "etc/shadow": `root:*:19000::::::\nadmin:${PASSWORD_HASH}:19000::::::\nother:*:19000::::::\n`,
    "etc/group": `root:x:0:\ntty:x:5:\nadmin:x:${IDS.admin}:\nother:x:${IDS.other}:\n`,
    "etc/motd": MOTD,
    "etc/sudoers": `Defaults !fqdn, !lecture\n${
      sudo ? `admin ALL=(ALL) ${sudo === "nopasswd" ? "NOPASSWD:" : ""} ALL\n` : ""
    }`,
  });
  const start = `exec ${program} -D -e -f ${root}/sshd_config`;
  // Started by root, sshd wants the directory that its service would make.
  if (!ISOLATED) return Deno.uid() === 0 && LINUX ? `mkdir -p /run/sshd; ${start}` : start;
  return `
    chmod 440 ${root}/etc/sudoers
    for name in passwd shadow group motd sudoers; do
      [ ! -e /etc/$name ] || mount --bind ${root}/etc/$name /etc/$name
    done
    mount --bind ${root}/tmp /tmp
    mount --bind ${root}/shm /dev/shm
    mount -t tmpfs -o mode=755 none /run
    mount -t tmpfs none /var/log
    [ ! -d /etc/profile.d ] || mount -t tmpfs -o mode=755 none /etc/profile.d
    mkdir -m 755 /run/sshd
    mkdir -m 777 /run/screen
    HOME=${quote(`${root}/home`)}
    ${setup}
    ${start}`;
}

async function prepareDropbear(root, port, { setup = "" }) {
  const top = `${root}/chroot`;
  const dropbear = which("dropbear");
  const libraries = await Promise.all([dropbear, which("busybox")].map(librariesOf));
  await must(["cp", "--parents", "--dereference", dropbear, ...new Set(libraries.flat()), top]);
  await must(["dropbearconvert", "openssh", "dropbear", `${root}/host_key`, `${top}/host_key`]);
  writeFiles(top, {
    "etc/passwd": `root:x:0:0::/:/bin/ash\nadmin:x:${IDS.admin}:${IDS.admin}::/home/admin:/bin/ash\n`,
    "etc/group": `root:x:0:\ntty:x:5:\nadmin:x:${IDS.admin}:\n`,
    "etc/shells": "/bin/ash\n",
    "home/admin/.ssh/authorized_keys": Deno.readTextFileSync(`${root}/key.pub`),
  });
  for (const path of ["bin", "dev", "proc"]) Deno.mkdirSync(`${top}/${path}`);
  await must(["cp", await strippedBusybox(root), `${top}/bin/busybox`]);
  for (const applet of APPLETS) Deno.symlinkSync("busybox", `${top}/bin/${applet}`);
  return `
    mount --rbind /dev ${top}/dev
    mount -t tmpfs -o ro none ${top}/dev/shm
    mount -t proc none ${top}/proc
    ${setup}
    exec chroot ${top} ${dropbear} -F -E -P /dropbear.pid -r /host_key -p 127.0.0.1:${port}`;
}

/** None for a static program, of which ldd complains. */
async function librariesOf(program) {
  return (await run(["ldd", program])).stdout.match(/\/\S+/g) ?? [];
}

// Debian's BusyBox shell runs any applet that is compiled in, linked or not. Renaming the others in the binary's sorted
// table of names, without moving any past one that is kept, leaves the shell only those in APPLETS.
async function strippedBusybox(root) {
  const busybox = which("busybox");
  const names = (await must([busybox, "--list"])).trim().split("\n");
  const binary = Buffer.from(Deno.readFileSync(busybox));
  let offset = binary.indexOf(names.join("\0"));
  if (offset < 0) throw new Error("this BusyBox has no table of applet names");
  const rank = (name) => APPLETS.filter((kept) => kept <= name).length;
  for (const name of names) {
    const renamed = [..."!abcdefghijklmnopqrstuvwxyz~"].map((last) => name.slice(0, -1) + last)
      .find((other) => !names.includes(other) && rank(other) === rank(name));
    if (!APPLETS.includes(name)) binary.write(renamed, offset);
    offset += name.length + 1;
  }
  writeProgram(`${root}/busybox`, binary);
  return `${root}/busybox`;
}
