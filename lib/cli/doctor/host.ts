import type { Master } from "../../../channels/channel.ts";
import { CHANNELS, channelsToTry, type ConcreteChannel } from "../../../channels/choose.ts";
import { pause, unlessAborted, within } from "../../base/async.ts";
import { swallow } from "../../base/debug.ts";
import { Failure, messageOf } from "../../base/failure.ts";
import type { Config } from "../../config/config.ts";
import { planLogin, type SessionPlan } from "../../login/plan.ts";
import { masterArgs, prepareSession, ServerMessages } from "../../login/session.ts";
import { OutputFilter } from "../../screen/relay/filter.ts";
import type { CommandLine } from "../../ssh/grammar.ts";
import { spawnSsh } from "../../ssh/spawn.ts";
import type { Finding } from "./finding.ts";

/** Naming promptssh gives it the bootstrap. It watches for a forwarded socket as a caller does, until its stdin ends. */
const PROBE = `exec sh -c 'echo "promptssh:$SHELL:$_PS_BIN:" >&2; cd "$_PS_DIR"; ` +
  `while [ -p life ]; do [ -S socket ] && echo connect 1<>life; sleep 0.1 || sleep 1; done >/dev/null 2>&1 & read x'`;
const FULL_SUPPORT = /\/(bash|zsh|fish|dash|ash|sh|.?ksh\w*|tcsh)$/;
/** Through a master nothing is asked of the user, so silence there means a dead link. */
const MASTER_MS = 15_000;
const FIXES: Readonly<Record<ConcreteChannel, string>> = {
  fifo: "MaxSessions 2 or more in the server's sshd_config",
  socat: "AllowStreamLocalForwarding and AllowTcpForwarding in sshd_config, and socat or an nc with -U",
  nc: "MaxSessions 2 or more and AllowTcpForwarding in sshd_config, and nc",
  bashtcp: "MaxSessions 2 or more and AllowTcpForwarding in sshd_config, and bash",
};

/** Logs in once, as a session would, and tries every channel over that connection. */
export async function* checkHost(line: CommandLine, config: Config, signal: AbortSignal): AsyncGenerator<Finding> {
  const before = ["-T", "-o", "RemoteCommand=none", ...line.before];
  const plan = await planLogin({ ...line, before, command: [PROBE] }, config);
  if ("plain" in plan) {
    const fix = `see ssh -G ${line.destination}, and enabled under [[ssh]] in config.toml`;
    return yield { verdict: "FAIL", subject: "login", text: "the settings for this host lead to plain ssh", fix };
  }

  const guard = prepareSession();
  const { args, controlPath } = masterArgs(plan, guard.directory);
  const ssh = spawnSsh(args, { stdin: "piped", stdout: "null", stderr: "piped" });
  guard.watch(ssh.pid);
  const over = new AbortController();
  try {
    const stuck = plan.sharedPath && await Deno.lstat(plan.sharedPath).catch(() => undefined);
    const patience = stuck ? AbortSignal.any([signal, AbortSignal.timeout(MASTER_MS)]) : signal;
    const messages = new ServerMessages();
    const { shell, scripts } = await unlessAborted(hearFacts(ssh, plan, messages), patience);
    const { directory, forced } = await messages.hello;
    yield { verdict: "ok", subject: "login", text: plan.hostName };
    yield FULL_SUPPORT.test(shell) ? { verdict: "ok", subject: "shell", text: shell } : {
      verdict: scripts ? "no" : "FAIL",
      subject: "shell",
      text: `${shell} gets prompts only through PATH`,
      fix: 'shell = "sh" under [[ssh]]',
    };
    if (!directory) {
      const fix = "make /tmp or the home directory writable, or free some space";
      return yield { verdict: "FAIL", subject: "directory", text: "nothing is writable", fix };
    }
    const limit = scripts ? "" : ", with no scripts in PATH: xargs and editors will not find the prompts";
    yield { verdict: "ok", subject: "directory", text: `in ${directory.replace(/\/[^/]*$/, "")}${limit}` };
    const quietly: Master["quietly"] = (_, request) => request();
    const route = {
      controlPath,
      directory,
      forced,
      terminal: false,
      unconnected: () => within(MASTER_MS, messages.unconnected()),
      localDirectory: guard.directory,
      nonce: plan.nonce,
      signal: over.signal,
      quietly,
    };
    yield* await unlessAborted(tryChannels(route, plan), signal);
  } catch (error) {
    signal.throwIfAborted();
    yield error instanceof Failure ? { verdict: "FAIL", subject: "login", text: error.message, fix: error.hint } : {
      verdict: "FAIL",
      subject: "login",
      text: "your master does not reach the host",
      fix: `ssh -O exit ${line.destination}`,
    };
  } finally {
    over.abort();
    await within(3000, ssh.stdin.close().catch(() => {}).then(() => ssh.status));
    await Promise.try(() => ssh.kill()).catch(() => {});
    await guard.dismiss();
  }
}

async function hearFacts(ssh: Deno.ChildProcess, { nonce, hostName }: SessionPlan, messages: ServerMessages) {
  const filter = new OutputFilter(nonce, messages.receive);
  let said = "";
  for await (const chunk of ssh.stderr.values({ preventCancel: true })) {
    said = (said + new TextDecoder().decode(filter.push(chunk))).slice(-4000);
    const [, shell, scripts] = said.match(/promptssh:([^:\n]*):(.*):\n/) ?? [];
    if (!messages.greeted || shell === undefined) continue;
    // Later messages come the same way.
    setImmediate(() =>
      ssh.stderr.pipeTo(new WritableStream({ write: (more) => void filter.push(more) })).catch(swallow)
    );
    return { shell, scripts };
  }
  const cause = said.trim().split("\n").at(-1)!.slice(0, 200);
  if ((await ssh.status).code === 255) throw new Failure(cause, { hint: `ssh -v ${hostName} shows more` });
  throw new Failure(`the server did not run our start-up${cause && `: ${cause}`}`, {
    hint: "for a forced command, a restricted shell or a host that is not Unix, set enabled = false under [[ssh]]",
  });
}

async function tryChannels(route: Master, { settings }: SessionPlan): Promise<Finding[]> {
  const faults = new Map<ConcreteChannel, string | undefined>();
  for (const name of Object.keys(FIXES) as ConcreteChannel[]) {
    faults.set(name, await CHANNELS[name](route).then((link) => void link.close(), messageOf));
    // Under MaxSessions 2, sshd must have seen this session end before the next is asked for.
    await pause(300);
  }
  const wanted = channelsToTry(settings.channel, route);
  const used = wanted.find((name) => !faults.get(name));
  return [...faults].map(([name, fault]): Finding =>
    fault
      ? {
        verdict: !used && wanted.includes(name) ? "FAIL" : "no",
        subject: name,
        text: fault,
        fix: fault.includes("directory") ? "set TMPDIR on the server to a plainer path" : `it needs ${FIXES[name]}`,
      }
      : { verdict: "ok", subject: name, text: name === used ? "works, and is the one used" : "works" }
  );
}
