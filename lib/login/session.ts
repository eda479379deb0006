import type { Master } from "../../channels/channel.ts";
import { pause, within } from "../base/async.ts";
import { debug, swallow } from "../base/debug.ts";
import { messageOf } from "../base/failure.ts";
import { shareLogin } from "../ssh/open_logins.ts";
import { notice } from "../terminal/report.ts";
import { BOOTSTRAP_LIMIT, OVERFLOW_VARIABLE } from "./bootstrap.ts";
import { noteStartUpRan, offerLoginWithout, watchForLogin } from "./no_start_up.ts";
import { type RunningLogin, runWithKey, startLogin } from "./output.ts";
import type { SessionPlan } from "./plan.ts";
import { noteLongCommands, noteMissed } from "./room.ts";
import type { PromptServer } from "./serve.ts";

/** Where /bin/sh is bash, each half of the remote command repeats what the login shell has said. */
const LOCALE_WARNING = /\/bin\/sh: warning: setlocale: .*\r?\n/;

/** Loading what calls need keeps a processor busy, so the shell's first output goes before it. A call does not wait. */
const FIRST_OUTPUT_MS = 100;

/** What the part of a session that serves prompts may use. */
export interface Session {
  readonly plan: SessionPlan;
  readonly master: Master;
  readonly ssh: RunningLogin;
  /** Whether a shell has had to wait for a file that the remote command had no room for. */
  lacksFiles(): boolean;
}

/** What launch.sh says first. */
export interface ServerHello {
  /** The private directory, or empty if there is none. */
  readonly directory: string;
  readonly forced: boolean;
}

/** Sorts the messages that our scripts put in ssh's output. docs/maintainers/channel-protocol.md lists them. */
export class ServerMessages {
  readonly #hello = Promise.withResolvers<ServerHello>();
  readonly #ended = new AbortController();
  #unconnected = Promise.withResolvers<void>();
  readonly hello: Promise<ServerHello> = this.#hello.promise;
  /** Aborted when the user's shell or command has ended. */
  readonly signal: AbortSignal = this.#ended.signal;
  greeted = false;
  /** A caller wants a channel. It names the relay that it found dead, if any. */
  onWant: (relay: string) => void = () => {};
  /** A shell has to wait for this file, which did not fit into the remote command. */
  onNeed: (file: string) => void = () => {};
  /** The server is one that takes a long remote command. */
  onRoom: () => void = () => {};
  /** What `doctor`'s command found. */
  onFacts: (facts: string) => void = () => {};

  readonly receive = (text: string): void => {
    const [, verb, word = "", rest = ""] = text.match(/^(\w+)(?: ([\w.]*))?(?: (.*))?$/s) ?? [];
    if (verb === "want") return this.onWant(word);
    if (verb === "needs") return this.onNeed(word);
    if (verb === "openssh") return this.onRoom();
    if (verb === "facts") return this.onFacts(`${word} ${rest}`);
    if (verb === "bye") return this.end();
    if (verb === "hello") {
      // `s` is for sshd's variables, which a forced command may have cleared together with its own, `f`.
      const forced = rest !== "" && word !== "s";
      debug(`the server greeted${forced ? ", behind a forced command" : ""}${rest ? "" : ", without a directory"}`);
      this.greeted = true;
      this.#hello.resolve({ directory: rest, forced });
    } else if (verb === "unconnected") {
      this.#unconnected.resolve();
      this.#unconnected = Promise.withResolvers();
    }
  };

  readonly unconnected = (): Promise<void> => this.#unconnected.promise;

  end(): void {
    this.#ended.abort();
  }
}

export interface StartedSession {
  readonly ssh: RunningLogin;
  readonly messages: ServerMessages;
  readonly controlPath: string;
  /** Whether ssh has logged in. Once it has ended too, until the clean-up. */
  hasLoggedIn(): boolean;
  /** Resolves at the greeting, if one comes. */
  readonly master: Promise<Master>;
}

/** Starts the user's ssh as the master, with the bootstrap. `directory` is from `makeLocalDirectory`. */
export function startSession(plan: SessionPlan, directory: string): StartedSession {
  const { nonce, terminal, bootstrap } = plan;
  const { args, controlPath } = masterArgs(plan, directory);
  const messages = new ServerMessages();
  const hasLoggedIn = watchForLogin(controlPath);
  Deno.env.set(OVERFLOW_VARIABLE, bootstrap.overflow);
  const ssh = startLogin(args, { host: plan, terminal, directory, nonce, onMessage: messages.receive });
  Deno.env.delete(OVERFLOW_VARIABLE);
  for (let half = 0; half < 2; half++) ssh.quietly(LOCALE_WARNING, () => messages.hello);

  const { signal, unconnected } = messages;
  const local = { controlPath, localDirectory: directory, nonce, terminal, quietly: ssh.quietly };
  return {
    ssh,
    messages,
    controlPath,
    hasLoggedIn,
    master: messages.hello.then((hello) => ({ ...hello, ...local, signal, unconnected })),
  };
}

/** Runs a session, and serves prompts over it from the greeting until it ends. */
export async function runSession(plan: SessionPlan, localDirectory: string): Promise<Deno.CommandStatus> {
  const { ssh, messages, controlPath, hasLoggedIn, master } = startSession(plan, localDirectory);
  let serving: Promise<PromptServer | undefined> | undefined;
  let lacking = false;
  function serve(): Promise<PromptServer | undefined> {
    return serving ??= Promise.all([master, import("./serve.ts")])
      .then(([master, { PromptServer }]) => new PromptServer({ plan, ssh, master, lacksFiles: () => lacking }))
      .catch((error) => void ssh.say(notice(`no prompts: ${messageOf(error)}`)));
  }
  messages.onWant = (relay) => void serve().then((server) => server?.want(relay));
  messages.onNeed = (file) => {
    lacking = true;
    noteMissed(plan.account, file);
  };
  messages.onRoom = () => noteLongCommands(plan.account, true);
  messages.hello.then(({ directory }) => {
    if (!directory) {
      const cause = "no directory is writable, or too few processes are left";
      return plan.expectsPrompts ? ssh.say(notice(`no prompts on ${plan.hostName}: ${cause}`)) : undefined;
    }
    if (!plan.login) return plan.expectsPrompts ? void serve() : undefined;
    if (messages.signal.aborted) return;
    pause(FIRST_OUTPUT_MS, messages.signal).then(() => {
      if (!messages.signal.aborted) serve();
      noteStartUpRan(plan.account);
    }).catch(swallow);
    const shared = shareLogin(plan.account, controlPath);
    messages.signal.addEventListener("abort", () => shared[Symbol.dispose]());
  }).catch(swallow);

  const status = await ssh.ended.finally(() => messages.end());
  const loggedIn = hasLoggedIn();
  // Calls that were cut off get a moment to go on record.
  const served = messages.greeted && serving && within(200, serving.then((server) => server?.settled));
  await Promise.all([ssh.cleanUp(), served]);
  if (!plan.login || messages.greeted) return status;
  // Dropbear may answer there now, as while an encrypted disk waits for its passphrase.
  const once = plan.bootstrap.command.length > BOOTSTRAP_LIMIT;
  if (once) noteLongCommands(plan.account, false);
  const again = await offerLoginWithout(plan, status, { shown: ssh.tail(), loggedIn, once });
  return again ? runWithKey(plan.ownArgs, plan) : status;
}

/** ssh's arguments, and the socket on which it will take our requests: the user's own, or one in `directory`. */
function masterArgs(plan: SessionPlan, directory: string): { args: string[]; controlPath: string } {
  const { sharedPath, sshArgs, bootstrap } = plan;
  const controlPath = sharedPath ?? `${directory}/master`;
  // The first `-o` wins, and the last `-S`.
  const options = [
    ...sharedPath ? [] : ["-o", "ControlMaster=auto", "-o", "ControlPersist=no"],
    ...["-o", `SendEnv=${OVERFLOW_VARIABLE}`],
    ...plan.asOption ? ["-o", `RemoteCommand=${bootstrap.command.replaceAll("%", "%%")}`] : [],
  ];
  const args = [
    ...options,
    ...sshArgs,
    ...sharedPath ? [] : ["-S", controlPath],
    ...plan.asOption ? [] : [bootstrap.command],
  ];
  return { args, controlPath };
}
