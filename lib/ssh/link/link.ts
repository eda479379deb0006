// One ssh process of the tools' connection, from its command line to a worker that answers.
import { unlessAborted, within } from "../../base/async.ts";
import { debug, swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { readStateTable, writeStateEntry } from "../../config/state_table.ts";
import { stopTree } from "../../host/local.ts";
import { Worker } from "../../host/worker.ts";
import { stripControls } from "../../terminal/controls.ts";
import { notice } from "../../terminal/report.ts";
import { openAskpass, type Prompter } from "../askpass.ts";
import { type Arrival, throughTerminal, WorkerGreeting } from "./greeting.ts";
import { type HelperTerminal, spawnOnTerminal } from "./helper_terminal.ts";
import { findLogin, type OpenLogin } from "../open_logins.ts";
import { checkBackOff, hasJumpHost, noteLogin, noteRefusal, SilentJump } from "./refusals.ts";
import { CONNECT_SECONDS, NoPassword, PERSON_SECONDS, sharingHint, SignIn, UNSEEN_SECONDS } from "./sign_in.ts";
import { captureSsh } from "../spawn.ts";
import type { Target } from "../target.ts";

/** One ssh process with a worker at its far end. */
export interface WorkerProcess {
  readonly worker: Worker;
  readonly alive: boolean;
  /** What ssh last said, once it has ended. */
  lastWords(): Promise<string>;
  close(): Promise<void>;
}

export interface LinkOptions {
  /** Who answers ssh's questions. Without one only the user's SSH_ASKPASS can. */
  caller?: Prompter;
  signal?: AbortSignal;
  /** Use the connection of an open `promptssh HOST`, and end with it. The default where there is no caller. */
  useLogin?: boolean;
}

/** How this ssh gets its connection. */
interface LinkRoute {
  readonly login?: OpenLogin;
  /** The user's own master is running. */
  readonly master?: boolean;
  /** The server may keep silent for minutes while the person signs in elsewhere. */
  readonly slowSignIn?: boolean;
}

/** With ssh's three unanswered tries, a dead link is dropped after 40 seconds. */
const KEEPALIVE_SECONDS = 10;
const CLOSE_MS = 1000;
const LOGIN_POLL_MS = 200;
/** Printed by a LocalCommand, which ssh runs once it has logged in. */
const LOGGED_IN = "promptssh-logged-in";
/** The accounts whose sign-in has outlasted the keepalives. */
const SLOW_SIGN_INS = "slow_sign_in.json";

/** The server refused what ssh offered by itself, or the password of an askpass program. */
class LoginRefused extends Failure {}
/** ssh applies the keepalives' limit while it waits to be let in, too. */
class SignInTimedOut extends Failure {}

export async function openLink(target: Target, options: LinkOptions): Promise<WorkerProcess> {
  const { caller, signal, useLogin = !caller } = options;
  signal?.throwIfAborted();
  const login = useLogin ? findLogin(target.account) : undefined;
  const shared = login && await attempt(target, options, { login }).catch(swallow);
  if (shared) return shared;
  if (await hasMaster(target)) return attempt(target, options, { master: true });

  await checkBackOff(target, caller !== undefined);
  const slowSignIn = readStateTable(SLOW_SIGN_INS).has(target.account);
  try {
    const link = await attempt(target, options, { slowSignIn }).catch(async (error) => {
      if (slowSignIn || !(error instanceof SignInTimedOut)) throw error;
      await caller?.printError(notice(`the sign-in to ${target.name} takes long, so it starts again with more time`));
      const link = await attempt(target, options, { slowSignIn: true });
      await Promise.try(() => writeStateEntry(SLOW_SIGN_INS, target.account, "slow")).catch(swallow);
      return link;
    });
    await noteLogin(target);
    return link;
  } catch (error) {
    if (error instanceof LoginRefused || error instanceof SilentJump || (error instanceof NoPassword && !caller)) {
      await noteRefusal(target, error);
    }
    throw error;
  }
}

async function hasMaster({ ssh, sshArgs }: Target): Promise<boolean> {
  const path = ssh.get("controlpath");
  if (path === undefined || !await Deno.lstat(path).then(() => true, () => false)) return false;
  return (await captureSsh(["-O", "check", ...sshArgs], { signal: AbortSignal.timeout(3000) })).success;
}

async function attempt(target: Target, { caller, signal }: LinkOptions, route: LinkRoute): Promise<WorkerProcess> {
  signal?.throwIfAborted();
  const [worker, greeting, signIn] = [new Worker(), new WorkerGreeting(), new SignIn(target.name, caller, signal)];
  using askpass = openAskpass((question) => signIn.answer(question));
  let said = "";
  const args = [...linkArguments(target, route), greeting.command(worker.command(""), target.path)];
  // ssh's end hangs up its terminal, and a master that persists still needs its ProxyCommand.
  const prelude = target.ssh.get("controlpersist") === "no" || route.login ? ":" : 'trap "" HUP';
  const terminal = spawnOnTerminal(args, { prelude, env: askpass.env }, (text) => {
    said = (said + text).slice(-4000);
    signIn.hear(text, "errors");
  });
  const { child } = terminal;
  const link = linkTo(terminal, worker, () => said, route.login);

  const input = child.stdin.getWriter();
  const questioner = {
    authenticated: Boolean(route.login || route.master),
    echoes: terminal.echoes,
    type(line: string) {
      if (!questioner.authenticated) return terminal.type(line);
      input.write(new TextEncoder().encode(`${line}\n`)).catch(swallow);
    },
  };
  // Where ssh's own ConnectTimeout finds a dead host, silence may well be a person's.
  const seconds = !questioner.authenticated && isDirect(target) ? UNSEEN_SECONDS : CONNECT_SECONDS;
  signIn.start(questioner, seconds + (Number(target.ssh.get("connecttimeout")) || 0));

  let printed = "";
  function hearOutput(text: string): void {
    if (!questioner.authenticated && text.includes(LOGGED_IN)) {
      questioner.authenticated = true;
      signIn.loggedIn();
      text = text.replace(`${LOGGED_IN}\n`, "");
    }
    printed = (printed + text).slice(-1000);
    signIn.hear(text, "output");
  }

  async function greet(): Promise<Arrival | undefined> {
    const { arrival, rest } = await greeting.read(child.stdout, hearOutput) ?? {};
    if (arrival !== "pipes" && arrival !== "terminal") return arrival;
    signIn.loggedIn();
    input.releaseLock();
    return await worker.greet(arrival === "pipes" ? child.stdin : throughTerminal(child.stdin), rest!)
      ? arrival
      : undefined;
  }

  let reported: string[] = [];
  try {
    const arrival = await unlessAborted(greet(), signIn.signal);
    debug(`the tools' session has ${arrival ?? "ended"}${route.login ? ", over an open login" : ""}`);
    await terminal.flush();
    if (arrival === "pipes" || arrival === "terminal") return link;
    if (arrival) throw cannotStart(target, arrival);
    const lines = (await link.lastWords()).split("\n").map((line) => line.trim());
    const causes = lines.filter((line) => line && !AFTERMATH.test(line)).slice(-2);
    reported = [...causes, ...lines.filter((line) => AFTERMATH.test(line))];
    const cause = causes.join("; ") || stripControls(printed).trim().split("\n").at(-1)!;
    throw notConnected(target, cause, signIn, questioner.authenticated);
  } catch (error) {
    if (link.alive) await stopTree(child.pid);
    await link.close();
    throw error;
  } finally {
    signIn.end(reported);
  }
}

/** What ssh adds after the line that has the cause. */
const AFTERMATH = /closed by UNKNOWN|^kex_exchange_identification|^(Shared c|C)onnection to \S+ closed\.$/;

function isDirect({ ssh }: Target): boolean {
  return !ssh.has("proxycommand") && !ssh.has("proxyjump");
}

/** The first `-o` wins, and the last `-S`. */
function linkArguments(target: Target, { login, slowSignIn }: LinkRoute): string[] {
  const { ssh, sshArgs, settings } = target;
  const options = ["RemoteCommand=none", "EscapeChar=none", "PermitLocalCommand=yes", `LocalCommand=echo ${LOGGED_IN}`];
  if (ssh.has("sessiontype")) options.push("SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no");
  // Only ssh's errors tell a refused key from any other failure.
  if (/^(SILENT|QUIET|FATAL)$/.test(ssh.get("loglevel") ?? "")) options.push("LogLevel=ERROR");

  // A forward of ours would take the port from the user's own ssh, or fail because that has it.
  const asked = settings.tool_forwards ||
    settings.ssh_options.some((line) => /^\s*(local|remote|dynamic)forward/i.test(line));
  options.push(asked && !login ? "ExitOnForwardFailure=no" : "ClearAllForwardings=yes");

  if (ssh.get("serveraliveinterval") === "0") {
    options.push(`ServerAliveInterval=${KEEPALIVE_SECONDS}`);
    if (slowSignIn) options.push(`ServerAliveCountMax=${PERSON_SECONDS / KEEPALIVE_SECONDS}`);
  }
  // Behind a proxy it would run on while a jump host's password is being typed.
  if (isDirect(target) && !Number(ssh.get("connecttimeout"))) options.push(`ConnectTimeout=${CONNECT_SECONDS}`);
  // The user's master is used if there is one. But others must not come to depend on a process that we end.
  if (ssh.get("controlpersist") === "no" || login) options.push("ControlMaster=no");
  // Refused a session, ssh would connect by itself.
  if (login) options.push("ProxyCommand=false");

  // From OpenSSH 10.1, a session without a terminal ends the keystroke padding of the whole connection.
  const padded = login && !/^(no|false)$/.test(ssh.get("obscurekeystroketiming") ?? "no");
  const socket = login ? ["-S", login.controlPath] : [];
  return [padded ? "-tt" : "-T", ...options.flatMap((option) => ["-o", option]), ...socket, ...sshArgs];
}

function linkTo(terminal: HelperTerminal, worker: Worker, said: () => string, login?: OpenLogin): WorkerProcess {
  const { child } = terminal;
  let [alive, loggedOut] = [true, false];
  // It may have ended a moment ago.
  const stop = () => Promise.try(() => child.kill("SIGTERM")).catch(swallow);
  const watch = login && setInterval(() => {
    if (login.isOpen()) return;
    clearInterval(watch);
    loggedOut = true;
    stop();
  }, LOGIN_POLL_MS);
  const ended = child.status.then(async () => {
    alive = false;
    clearInterval(watch);
    await terminal.flush();
    terminal.close();
  });

  return {
    worker,
    get alive() {
      return alive && !worker.gone;
    },
    async lastWords() {
      await within(CLOSE_MS, ended);
      return loggedOut ? "the login that it shared has ended" : stripControls(said()).trim();
    },
    async close() {
      if (alive) await within(CLOSE_MS, worker.close().then(() => ended, swallow));
      // ssh alone: its child may be the jump that a persisting master depends on.
      if (alive) stop();
      await ended;
    },
  };
}

function cannotStart({ name, path }: Target, arrival: "no-stty" | "no-directory"): Failure {
  return arrival === "no-directory"
    ? new Failure(`cannot enter ${path} on ${name}: no such directory, or no permission`)
    : new Failure(`cannot connect to ${name}: the server runs our command on a terminal, and has no stty to set it up`);
}

function notConnected(target: Target, said: string, signIn: SignIn, authenticated: boolean): Failure {
  if (!said && !authenticated && !signIn.typed && hasJumpHost(target)) {
    return new SilentJump(`cannot connect to ${target.name}: the jump host's ssh ended without saying why`, {
      hint: "it says why without -q or LogLevel QUIET",
    });
  }
  const waited = target.ssh.get("connecttimeout") === "none" &&
    /(port \d+: \w+|Connection) timed out($| during)/.test(said);
  const cause = waited
    ? `no answer in ${CONNECT_SECONDS} seconds`
    : said.replace(/^ssh: /, "").replace(/\.$/, "").slice(0, 500) || "the connection ended before sh could start";
  const message = `cannot connect to ${target.name}: ${cause}`;
  const refused = !authenticated && /Permission denied \(|Too many authentication failures/.test(said);
  const hint = refused && !Deno.env.get("SSH_AUTH_SOCK")
    ? `SSH_AUTH_SOCK is not set; ${sharingHint(target.name)}`
    : `see whether \`ssh ${target.name} sh -c true\` works`;
  if (refused && !signIn.typed) return new LoginRefused(message, { hint });
  const ours = target.ssh.get("serveraliveinterval") === "0";
  if (
    ours && !authenticated && signIn.involvedPerson && /^Connection to .* timed out$/.test(said.split("; ").at(-1)!)
  ) {
    return new SignInTimedOut(message, { hint });
  }
  return new Failure(message, { hint });
}
