import { Buffer } from "node:buffer";
import stopScript from "../../shell/stop.sh" with { type: "text" };
import asRootScript from "../../shell/tools/as_root.sh" with { type: "text" };
import type { Caller } from "../base/caller.ts";
import { Failure } from "../base/failure.ts";
import { minify } from "../base/pack.ts";
import { escape, quote } from "../base/sh.ts";
import { capture, type Exit, type Host, type RunOptions } from "./host.ts";

export type Asker = Pick<Caller, "ask">;

const AS_ROOT = minify(stopScript + asRootScript);
const TRIES = 3;
/** As long as sudo itself remembers by default. */
const REMEMBER_MS = 5 * 60_000;
const STARTED = "<promptssh is root>";

// Skips a password that sudo did not want. An empty line comes before the script, which is one line too.
const RECEIVE = 'while IFS= read -r _ps_line && [ -n "$_ps_line" ]; do :; done; ' +
  'IFS= read -r _ps_line && eval "$(printf %b "$_ps_line")"';

/**
 * The same host, as root. Where commands can open the terminal sudo asks for itself. Elsewhere the password is asked
 * for at the first script that needs it, and travels only on sudo's stdin.
 */
export function withSudo(host: Host, asker: Asker): Host {
  let known: { password: Promise<string>; used: number } | undefined;

  function password(signal?: AbortSignal): Promise<string> {
    if (!known || Date.now() - known.used > REMEMBER_MS) {
      known = { password: learnPassword(host, asker, signal), used: 0 };
      known.password.catch(() => known = undefined);
    }
    known.used = Date.now();
    return known.password;
  }

  async function run(script: string, options: RunOptions): Promise<Exit> {
    const secret = host.ownsTerminal ? "" : await password(options.signal);
    const flags = host.ownsTerminal ? "" : secret ? "-k -S -p ''" : "-n";
    const body = `${AS_ROOT}\nprintf ${quote(STARTED)} >&2\n(eval ${quote(script)})${
      options.stdin ? "" : " </dev/null"
    }; exit $?`;
    const lines = `${secret && `${secret}\n`}\n${escape(body)}\n`;
    const stdin = Buffer.concat([Buffer.from(lines), options.stdin ?? new Uint8Array()]);
    const { status, errors } = await host.run(sudoScript(flags, RECEIVE), { ...options, stdin });
    const started = errors.indexOf(STARTED);
    if (started >= 0) return { status, errors: errors.slice(started + STARTED.length) };
    known = undefined;
    throw refusal(host, { status, errors });
  }

  // Scripts that start together must not all ask on the one terminal.
  let first: Promise<unknown> | undefined;
  async function runInTurn(script: string, options: RunOptions): Promise<Exit> {
    while (first) await first;
    const running = run(script, options);
    first = running.catch(() => {}).then(() => first = undefined);
    return running;
  }

  return { name: host.name, ownsTerminal: host.ownsTerminal, run: runInTurn };
}

function sudoScript(flags: string, program: string): string {
  const sudo = `sudo ${flags} -- /bin/sh -c "$1" sh "$HOME" $$; exit $?`;
  return `case $(id -u) in 0) exec sh -c ${quote(program)} sh "$HOME" 1 ;; esac\n` +
    `command -v sudo >/dev/null || { echo 'sudo is not installed' >&2; exit 1; }\n` +
    `sh -c ${quote(sudo)} sh ${quote(program)}`;
}

/** Empty if none is needed. Each is tried on its own, or sudo would take a script's lines for further tries. */
async function learnPassword(host: Host, asker: Asker, signal?: AbortSignal): Promise<string> {
  const attempt = (flags: string, stdin?: Uint8Array) =>
    capture(host, `export LC_ALL=C\nid -un\n${sudoScript(flags, ":")}`, { limit: 4096, stdin, signal });
  let result = await attempt("-n");
  if (result.status === 0) return "";
  if (!/password is required|authentication is required/.test(result.errors)) throw refusal(host, result);

  const question = `[sudo] password for ${result.output.toString().replace(/[^\w.@-]/g, "")} on ${host.name}: `;
  for (let tries = 0; tries < TRIES; tries++) {
    const typed = await asker.ask(tries ? `Sorry, try again.\n${question}` : question, { secret: true, signal });
    if (!typed) {
      throw new Failure(`sudo on ${host.name} needs a password, and none was typed`, {
        hint: "run this at a terminal, or give the account NOPASSWD in sudoers",
      });
    }
    result = await attempt("-k -S -p ''", Buffer.from(`${typed}\n`));
    if (result.status === 0) return typed;
    if (!/try again|incorrect|authentication failed/i.test(result.errors)) throw refusal(host, result);
  }
  throw new Failure(`sudo on ${host.name} refused the password ${TRIES} times`);
}

function refusal(host: Host, { status, errors }: Exit): Failure {
  const cause = errors.trim().split("\n").at(-1)!.replace(/^sudo: /, "") || `exit status ${status}`;
  const hint = /must have a tty/.test(cause)
    ? `sudoers sets requiretty: log in with promptssh ${host.name}, and run this there`
    : undefined;
  return new Failure(`cannot use sudo on ${host.name}: ${cause}`, { hint });
}
