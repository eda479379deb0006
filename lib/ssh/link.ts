import { unlessAborted, within } from "../base/async.ts";
import { Failure } from "../base/failure.ts";
import { stopTree } from "../host/local.ts";
import { shellPath } from "../host/paths.ts";
import { Worker } from "../host/worker.ts";
import { stripControls } from "../terminal/controls.ts";
import { answerQuestion, openAskpass, type Prompter, type SshQuestion } from "./askpass.ts";
import { spawnSsh } from "./spawn.ts";
import type { Target } from "./target.ts";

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
}

const CONNECT_SECONDS = 15;
/** A second factor may follow a question, and be given on another device. */
const AFTER_QUESTION_SECONDS = 60;
const KEEPALIVE_SECONDS = 10;
const CLOSE_MS = 1000;
const NO_DIRECTORY = "promptssh-cannot-enter";

export async function openLink(target: Target, { caller, signal }: LinkOptions): Promise<WorkerProcess> {
  signal?.throwIfAborted();
  const over = new AbortController();
  const attempt = AbortSignal.any([over.signal, signal ?? over.signal]);

  // Not ssh's ConnectTimeout, which would run on while a jump host's password is being typed.
  let deadline: ReturnType<typeof setTimeout> | undefined;
  function allow(seconds: number): void {
    const timedOut = () => over.abort(new Failure(`cannot connect to ${target.name}: no answer in ${seconds} seconds`));
    if (!attempt.aborted) deadline = setTimeout(timedOut, seconds * 1000);
  }

  async function handle(question: SshQuestion): Promise<string | undefined> {
    clearTimeout(deadline);
    try {
      if (question.kind === "none") return void await caller?.printError(`${question.text}\n`);
      const answer = await answerQuestion(question, caller, attempt);
      if (answer !== undefined) return answer;
      throw unanswered(target, question);
    } catch (error) {
      over.abort(error);
      // Told of a refusal, ssh would try an empty password, which counts against the account. It is stopped first.
      return new Promise(() => {});
    } finally {
      allow(AFTER_QUESTION_SECONDS);
    }
  }

  using askpass = openAskpass(handle);
  const worker = new Worker();
  const enter = target.path ? `cd ${shellPath(target.path)} || { echo ${NO_DIRECTORY} >&2; exit 1; }\n` : "";
  const child = startWorker(target, worker.command(enter), askpass.env, caller !== undefined);
  const link = linkTo(child, worker);
  allow(CONNECT_SECONDS + (Number(target.ssh.get("connecttimeout")) || 0));
  try {
    if (await unlessAborted(worker.greet(child.stdin, child.stdout), attempt)) return link;
    throw refused(target, await link.lastWords());
  } catch (error) {
    if (link.alive) await stopTree(child.pid);
    await link.close();
    throw error;
  } finally {
    over.abort();
    clearTimeout(deadline);
  }
}

function startWorker(
  target: Target,
  command: string,
  env: Record<string, string>,
  attended: boolean,
): Deno.ChildProcess {
  const { ssh, sshArgs } = target;
  const options = ["RemoteCommand=none"];
  if (ssh.has("sessiontype")) options.push("SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no");
  if (ssh.get("serveraliveinterval") === "0") options.push(`ServerAliveInterval=${KEEPALIVE_SECONDS}`);
  // The user's master is used if there is one. But others must not come to depend on a process that we end.
  if (ssh.get("controlpersist") === "no") options.push("ControlMaster=no");
  const args = ["-T", ...options.flatMap((option) => ["-o", option]), ...sshArgs, command];

  // Ctrl-C is for the step, not for the link. ssh leaves an ignored SIGINT alone unless it is a master's client.
  // Otherwise it stays on the terminal, which a ProxyCommand may need.
  return spawnSsh(args, {
    prelude: 'trap "" INT',
    env,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
    detached: !attended || ssh.has("controlpath"),
  });
}

function linkTo(child: Deno.ChildProcess, worker: Worker): WorkerProcess {
  let alive = true;
  let said = "";
  const ended = child.status.then(() => alive = false);
  const deaf = new AbortController();
  const keep = new WritableStream<string>({ write: (text) => void (said = (said + text).slice(-4000)) });
  const heard = child.stderr.pipeThrough(new TextDecoderStream()).pipeTo(keep, deaf).catch(() => {});

  return {
    worker,
    get alive() {
      return alive && !worker.gone;
    },
    async lastWords() {
      await within(CLOSE_MS, Promise.all([ended, heard]));
      return stripControls(said).trim();
    },
    async close() {
      await within(CLOSE_MS, worker.close().then(() => ended));
      // ssh alone: its child may be the jump that a persisting master depends on.
      if (alive) child.kill("SIGTERM");
      await ended;
      deaf.abort();
    },
  };
}

function sharingHint({ name }: Target): string {
  return `without a terminal, set ControlMaster, ControlPath and ControlPersist in ~/.ssh/config and run \`ssh ${name}\` ` +
    "first, or set SSH_ASKPASS or SSH_AUTH_SOCK for this program";
}

function unanswered(target: Target, { text }: SshQuestion): Failure {
  const asked = /authenticity of host/.test(text) ? "whether to trust its host key" : `"${text.trim()}"`;
  return new Failure(`cannot connect to ${target.name}: ssh asks ${asked}, and nobody answered`, {
    hint: sharingHint(target),
  });
}

function refused(target: Target, said: string): Failure {
  if (said.includes(NO_DIRECTORY)) {
    return new Failure(`cannot enter ${target.path} on ${target.name}: no such directory, or no permission`);
  }
  const lines = said.split("\n").filter((line) => line && !/closed by UNKNOWN|^kex_exchange_identification/.test(line));
  const cause = lines.slice(-2).join("; ").replace(/^ssh: /, "").replace(/\.$/, "");
  const agentless = /Permission denied/.test(said) && !Deno.env.get("SSH_AUTH_SOCK");
  const plain = `see whether \`ssh ${target.name} sh -c true\` works`;
  return new Failure(`cannot connect to ${target.name}: ${cause || "the connection ended before sh could start"}`, {
    hint: agentless ? `SSH_AUTH_SOCK is not set; ${sharingHint(target)}` : plain,
  });
}
