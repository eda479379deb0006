import { Buffer } from "node:buffer";
import stopScript from "../../shell/stop.sh" with { type: "text" };
import asRootScript from "../../shell/tools/as_root.sh" with { type: "text" };
import elevateScript from "../../shell/tools/elevate.sh" with { type: "text" };
import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { Failure, usageFailure } from "../base/failure.ts";
import { invoke, pack } from "../base/pack.ts";
import { escape, quote } from "../base/sh.ts";
import { capture, type Exit, type Host, type RunOptions } from "./host.ts";

export type Asker = Pick<Caller, "ask" | "shareSudoPassword">;

export interface SudoOptions {
  /** A name, or `#` and a number. The default is root. */
  user?: string;
}

/** Where sudo gets a password: from the terminal, from the first line of stdin, or not at all. */
type PasswordSource = "terminal" | "stdin" | "none";

/** What to write to sudo before its command's own input. Empty where it wants no password. */
type Preamble = string;

/** sudo-rs reads this much along with its password, and the command never sees it. */
const SUDO_RS_BUFFER = 8192;
const TRIES = 3;
/** As long as sudo itself remembers by default. */
const REMEMBER_MS = 5 * 60_000;
const STARTED = "<promptssh has switched user>";

// Skips a password that sudo did not want. An empty line comes before the script, which is one line too.
const RECEIVE = 'while IFS= read -r _ps_line && [ -n "$_ps_line" ]; do :; done; ' +
  'IFS= read -r _ps_line && eval "$(printf %b "$_ps_line")"';

/** In the words of sudo, sudo-rs, and doas on Linux and OpenBSD. */
const NEEDS_PASSWORD = /(password|authentication|authorization) (is )?required/i;
const WRONG_PASSWORD = /try again|incorrect|authentication failed/i;

/**
 * The same host, as root or another user, through sudo or else doas. Where commands can open the terminal those ask for
 * themselves. Elsewhere the password is asked for at the first script that needs it, and travels only on sudo's stdin.
 */
export function withSudo(host: Host, asker: Asker, { user = "" }: SudoOptions = {}): Host {
  if (/^-|[\s\p{C}]/u.test(user)) throw usageFailure(`${JSON.stringify(user)} is no user's name`);
  let known: { preamble: Promise<Preamble>; used: number } | undefined;

  function preamble(signal?: AbortSignal): Promise<Preamble> {
    if (!known || Date.now() - known.used > REMEMBER_MS) {
      known = { preamble: learnPassword(host, asker, user, signal), used: 0 };
      known.preamble.catch(() => known = undefined);
    }
    known.used = Date.now();
    return known.preamble;
  }

  async function run(script: string, options: RunOptions): Promise<Exit> {
    const secret = host.ownsTerminal ? "" : await preamble(options.signal);
    const source = host.ownsTerminal ? "terminal" : secret ? "stdin" : "none";
    const body = [
      pack(stopScript, asRootScript),
      `printf ${quote(STARTED)} >&2`,
      `(eval ${quote(script)})${options.stdin ? "" : " </dev/null"}; exit $?`,
    ].join("\n");
    const lines = `${secret}\n${escape(body)}\n`;
    const stdin = Buffer.concat([Buffer.from(lines), options.stdin ?? new Uint8Array()]);
    const { status, errors } = await host.run(elevate(source, user, RECEIVE), { ...options, stdin });
    const started = errors.indexOf(STARTED);
    if (started >= 0) return { status, errors: errors.slice(started + STARTED.length) };
    known = undefined;
    throw refusal(host, { status, errors });
  }

  // Scripts that start together must not all ask on the one terminal.
  let running: Promise<unknown> | undefined;
  async function runInTurn(script: string, options: RunOptions): Promise<Exit> {
    while (running) await running;
    const exit = run(script, options);
    running = exit.catch(swallow).then(() => running = undefined);
    return exit;
  }

  return { name: host.name, ownsTerminal: host.ownsTerminal, run: host.ownsTerminal ? runInTurn : run };
}

function elevate(source: PasswordSource, user: string, program: string): string {
  return `${pack(elevateScript)}\n${invoke("_ps_elevate", source, quote(user), quote(program))}`;
}

/** Each password is tried on its own, or sudo would take a script's lines for further tries. */
async function learnPassword(host: Host, asker: Asker, user: string, signal?: AbortSignal): Promise<Preamble> {
  const attempt = (source: PasswordSource, stdin?: Uint8Array) =>
    capture(host, `export LC_ALL=C\nid -un\n${elevate(source, user, ":")}`, { limit: 4096, stdin, signal });
  const unasked = await attempt("none");
  if (unasked.status === 0) return "";
  if (!NEEDS_PASSWORD.test(unasked.errors)) throw refusal(host, unasked);
  if (/^doas: /m.test(unasked.errors)) {
    throw new Failure(`doas on ${host.name} needs a password, and takes one only from a terminal there`, {
      hint: `log in with promptssh ${host.name} and run this there, or permit the account nopass in doas.conf`,
    });
  }

  const isSudoRs = /interactive authentication/.test(unasked.errors);

  async function accepts(password: string): Promise<boolean> {
    const stdin = Buffer.from(`${password}\n`);
    const result = await (isSudoRs ? tryOnce(host, user, stdin, signal) : attempt("stdin", stdin));
    if (result.status !== 0 && !WRONG_PASSWORD.test(result.errors)) throw refusal(host, result);
    return result.status === 0;
  }

  async function learn(shared?: string): Promise<string> {
    if (shared && await accepts(shared)) return shared;
    const question = `[sudo] password for ${unasked.output.toString().replace(/[^\w.@-]/g, "")} on ${host.name}: `;
    for (let tries = shared ? 1 : 0; tries < TRIES; tries++) {
      const typed = await asker.ask(tries ? `Sorry, try again.\n${question}` : question, { secret: true, signal });
      if (!typed) {
        throw new Failure(`sudo on ${host.name} needs a password, and none was typed`, {
          hint: "run this at a terminal, set SUDO_ASKPASS for an MCP client, or give the account NOPASSWD in sudoers",
        });
      }
      if (await accepts(typed)) return typed;
    }
    throw new Failure(`sudo on ${host.name} refused the password ${TRIES} times`);
  }
  const password = await (asker.shareSudoPassword ? asker.shareSudoPassword(learn) : learn());
  return `${password}\n${isSudoRs ? `${"-".repeat(SUDO_RS_BUFFER)}\n` : ""}`;
}

/** At the end of its stdin sudo-rs uses up its tries on empty passwords, and pam_faillock would lock the account. */
async function tryOnce(host: Host, user: string, stdin: Uint8Array, signal?: AbortSignal): Promise<Exit> {
  const script = `export LC_ALL=C\n{ cat; exec sleep 60; } | { (${
    elevate("stdin", user, ":")
  }) 2>&1; echo "status $?"; }`;
  const decided = new AbortController();
  let said = "";
  function onData(chunk: Uint8Array): void {
    said += Buffer.from(chunk).toString();
    if (WRONG_PASSWORD.test(said) || /status \d+\n/.test(said)) decided.abort();
  }
  const either = AbortSignal.any([decided.signal, signal ?? decided.signal]);
  await host.run(script, { stdin, limit: 4096, flow: "live", onData, signal: either }).catch((error) => {
    if (!decided.signal.aborted) throw error;
  });
  const [, errors = said, status = 1] = said.match(/^([^]*)status (\d+)\n/) ?? [];
  return { status: Number(status), errors };
}

function refusal(host: Host, { status, errors }: Exit): Failure {
  const lines = errors.trim().split("\n");
  // After an unknown user, sudo goes on to say that a plug-in did not start.
  const said = lines.find((line) => /unknown user/.test(line)) ?? lines.at(-1)!;
  const cause = said.replace(/^(sudo|sudo-rs|doas|su): /, "") || `exit status ${status}`;
  const hint = /must have a tty/.test(cause)
    ? `sudoers sets requiretty: log in with promptssh ${host.name}, and run this there`
    : undefined;
  return new Failure(`cannot use ${said.startsWith("doas: ") ? "doas" : "sudo"} on ${host.name}: ${cause}`, { hint });
}
