import type { Master } from "../../../channels/channel.ts";
import { CHANNELS, channelsToTry, type ConcreteChannel } from "../../../channels/choose.ts";
import probeScript from "../../../shell/doctor.sh" with { type: "text" };
import { pause, within } from "../../base/async.ts";
import { isBug, messageOf } from "../../base/failure.ts";
import { assign, pack } from "../../base/pack.ts";
import { remoteCommand } from "../../base/sh.ts";
import type { Config } from "../../config/config.ts";
import { forgetAnswer, skipsStartUp } from "../../login/no_start_up.ts";
import { planLogin, type SessionPlan } from "../../login/plan.ts";
import { type StartedSession, startSession } from "../../login/session.ts";
import { randomWord } from "../../login/tag.ts";
import type { CommandLine } from "../../ssh/grammar.ts";
import { makeLocalDirectory } from "../../ssh/local_directory.ts";
import type { Finding } from "./finding.ts";

const FULL_SUPPORT = /\/(bash|zsh|fish|dash|ash|sh|.?ksh\w*|tcsh)$/;
/** Through a master nothing is asked of the user, so silence there means a dead link. */
const SILENCE_MS = 15_000;
const NEEDS: Readonly<Record<ConcreteChannel, string>> = {
  fifo: "MaxSessions 2 or more in the server's sshd_config",
  socat: "AllowStreamLocalForwarding and AllowTcpForwarding in sshd_config, and socat or an nc with -U",
  nc: "MaxSessions 2 or more and AllowTcpForwarding in sshd_config, and nc",
  bashtcp: "MaxSessions 2 or more and AllowTcpForwarding in sshd_config, and bash",
};

/** Logs in once, as `promptssh HOST COMMAND` does, and tries the channels over that connection. */
export async function checkHost(line: CommandLine, config: Config): Promise<Finding[]> {
  const plan = await planProbe(line, config);
  if (!plan) {
    const text = "not tried: this host gets no prompts, by enabled = false or commands = false, or by ssh's options";
    return [{ verdict: "no", subject: "login", text, fix: `see promptssh resolve --host ${line.destination}` }];
  }
  const shared = plan.sharedPath !== undefined && await Deno.lstat(plan.sharedPath).then(() => true, () => false);
  const session = startSession(plan, makeLocalDirectory());
  const { ssh, messages } = session;
  let stuck = false;
  const timer = shared ? setTimeout(() => (stuck = !messages.greeted) && ssh.stop(), SILENCE_MS) : undefined;

  try {
    const found = await Promise.race([inspect(session, plan), ssh.ended]);
    if (Array.isArray(found)) return found;
    if (!stuck) return [explainEnd(found, session, plan)];
    const fix = `ssh -O exit ${line.destination}`;
    return [{ verdict: "FAIL", subject: "login", text: "your master does not reach the host", fix }];
  } finally {
    clearTimeout(timer);
    messages.end();
    ssh.stop();
    await ssh.ended.finally(ssh.cleanUp);
  }
}

async function planProbe(line: CommandLine, config: Config): Promise<SessionPlan | undefined> {
  const nonce = randomWord(10);
  // Naming promptssh gives a command the bootstrap.
  const command = [`${remoteCommand(assign({ _ps_nonce: nonce }) + pack(probeScript))} promptssh`];
  const before = [Deno.stdin.isTerminal() ? "-t" : "-nT", "-o", "RemoteCommand=none", ...line.before];
  const plan = await planLogin({ ...line, before, command }, config, { nonce, retry: true });
  return "plain" in plan ? undefined : { ...plan, settings: { ...plan.settings, key: false } };
}

async function inspect(session: StartedSession, plan: SessionPlan): Promise<Finding[]> {
  const facts = new Promise<string>((resolve) => session.messages.onFacts = resolve);
  const master = await session.master;
  const [, scripts, shell = ""] = (await facts).match(/^(\w*) (.*)/s)!;
  const hasScripts = scripts === "scripts";

  const notes = [plan.hostName, ...master.forced ? ["behind a forced command"] : []];
  if (skipsStartUp(plan.account)) notes.push("whose logins now get the prompts again");
  forgetAnswer(plan.account);
  const login: Finding = { verdict: "ok", subject: "login", text: notes.join(", ") };
  if (!master.directory) {
    const fix = "make /tmp or the home directory writable, or free some space";
    return [login, { verdict: "FAIL", subject: "directory", text: "nothing is writable", fix }];
  }
  const limit = hasScripts ? "" : ", with no scripts in PATH: xargs and editors will not find the prompts";
  return [
    login,
    judgeShell(shell, hasScripts),
    { verdict: "ok", subject: "directory", text: `in ${master.directory.replace(/\/[^/]*$/, "")}${limit}` },
    ...await tryChannels({ ...master, unconnected: () => within(SILENCE_MS, master.unconnected()) }, plan),
  ];
}

function judgeShell(shell: string, hasScripts: boolean): Finding {
  if (FULL_SUPPORT.test(shell)) return { verdict: "ok", subject: "shell", text: shell };
  const text = `${shell} gets prompts only through PATH`;
  return { verdict: hasScripts ? "no" : "FAIL", subject: "shell", text, fix: 'shell = "sh" under [[ssh]]' };
}

function explainEnd({ code }: Deno.CommandStatus, { ssh, messages }: StartedSession, plan: SessionPlan): Finding {
  const failure = (text: string, fix?: string): Finding => ({ verdict: "FAIL", subject: "login", text, fix });
  const lines = ssh.tail().split(/[\r\n]+/).filter((line) => line.trim() && !/onnection to \S+ closed\.$/.test(line));
  const cause = lines.at(-1)?.slice(0, 200) ?? "";
  if (messages.greeted) {
    return failure("the session ended before the checks did", "look at the server's start-up files");
  }
  if (code === 255) return failure(cause || "ssh failed", `ssh -v ${plan.hostName} shows more`);
  return failure(
    `the server did not run our start-up${cause && `: ${cause}`}`,
    "for a gateway, a restricted shell or a host that is not Unix, set commands = false under [[ssh]]",
  );
}

async function tryChannels(master: Master, { settings }: SessionPlan): Promise<Finding[]> {
  const wanted = channelsToTry(settings.channel, master);
  const faults = new Map<ConcreteChannel, string | undefined>();
  // Each session would run a forced command again, which may push a second factor.
  for (const name of master.forced ? wanted : Object.keys(NEEDS) as ConcreteChannel[]) {
    faults.set(name, await tryChannel(name, master));
    if (master.forced && !faults.get(name)) break;
    // Under MaxSessions 2, sshd must have seen this session end before the next is asked for.
    await pause(300);
  }
  const used = wanted.find((name) => !faults.get(name));
  return [...faults].map(([name, fault]): Finding => {
    if (!fault) return { verdict: "ok", subject: name, text: name === used ? "works, and is the one used" : "works" };
    const fix = fault.includes("directory") ? "set TMPDIR on the server to a plainer path" : `it needs ${NEEDS[name]}`;
    return { verdict: !used && wanted.includes(name) ? "FAIL" : "no", subject: name, text: fault, fix };
  });
}

/** Gives the reason why it does not work, if any. */
async function tryChannel(name: ConcreteChannel, master: Master): Promise<string | undefined> {
  try {
    (await CHANNELS[name](master)).close();
  } catch (error) {
    if (isBug(error)) throw error;
    return messageOf(error);
  }
}
