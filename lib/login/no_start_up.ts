// Some servers never run a remote command: a gateway that takes only logins, a switch, Windows, a restricted shell.
// Logging in again could run a forced command twice, so the user decides, once for each account.
import { writeAll } from "../base/async.ts";
import { swallow } from "../base/debug.ts";
import { localSh } from "../base/sh.ts";
import { readStateTable, writeStateEntry } from "../config/state_table.ts";
import type { SupervisedStatus } from "../ssh/supervise.ts";

/** For each account, what the user answered, `skip` or `keep`, or else `ran` if the last start-up did. */
const ANSWERS = "start_up.json";

const REJECTION =
  /invalid|unknown|unrecogni|not recogni|not found|not allowed|not supported|restricted|denied|syntax|error|too long|bad command|request failed/i;
/** ssh's last words when it had logged in, and the server then refused the command or gave no exit status. */
const AFTER_LOGIN = /(exec|PTY allocation) request failed|onnection to \S+ closed( by remote host)?\.\s*$/;
/** Its last words when it got no further than it would have without our start-up. */
const BEFORE_SESSION = /^ssh: |Permission denied \(|Host key verification|^kex_exchange|forwarding failed/m;
/** These end ssh's own login too, and pass. */
const NO_LOGIN_AT_ALL =
  /password (has )?expired|must change your password|required to change your password|account (has expired|is currently not available)|system is (booting|going down)|too many logins/i;

/** Whether the user chose ssh's own login for this account. */
export function skipsStartUp(account: string): boolean {
  return readStateTable(ANSWERS).get(account) === "skip";
}

/** For `doctor`, once the start-up has run there. */
export function forgetAnswer(account: string): void {
  writeStateEntry(ANSWERS, account, undefined);
}

export function noteStartUpRan(account: string): void {
  writeStateEntry(ANSWERS, account, "ran");
}

/**
 * Before ssh starts. The result tells whether it has logged in since, which a quiet ssh does not say: only then does it
 * make its control socket, whose directory still shows the change when the socket is gone.
 */
export function watchForLogin(controlPath: string): () => boolean {
  function changedAt(path: string): number | undefined {
    try {
      return Deno.statSync(path).mtime?.getTime();
    } catch {
      return undefined;
    }
  }
  const directory = controlPath.replace(/[^/]*$/, ".");
  const before = changedAt(directory);
  return () => changedAt(controlPath) !== undefined || changedAt(directory) !== before;
}

/**
 * After a login in which no greeting came. `shown` is the end of its output. With `once`, the next start-up will be
 * another, and the answer is not remembered. True: log in again, without a command.
 */
export async function offerLoginWithout(
  { hostName, account }: { hostName: string; account: string },
  { code, signal, toldToEnd }: SupervisedStatus,
  { shown, loggedIn, once }: { shown: string; loggedIn: boolean; once: boolean },
): Promise<boolean> {
  const interrupted = toldToEnd || signal !== null || code === 130 || /\^C\s*($|(\S+ )?[Cc]onnection to)/.test(shown);
  const reached = code !== 255 || AFTER_LOGIN.test(shown) || (loggedIn && !BEFORE_SESSION.test(shown));
  if (interrupted || !reached || NO_LOGIN_AT_ALL.test(shown)) return false;
  const known = readStateTable(ANSWERS).get(account);
  // A forced menu that ends well has given the user what they came for.
  if (code === 0 && !REJECTION.test(shown) && known === "keep") return false;
  // Where it ran the last time, a mistyped passcode is more likely than a server that has changed.
  if (known === "ran") {
    once = true;
    await Promise.try(forgetAnswer, account).catch(swallow);
  }

  const [{ askScript }, { notice }] = await Promise.all([
    import("../terminal/ask.ts"),
    import("../terminal/report.ts"),
  ]);
  const say = (message: string) => writeAll(Deno.stderr, new TextEncoder().encode(notice(message)));
  const question = notice(`${hostName} did not run our start-up, so prompts cannot be commands there`) +
    `Log in without it, ${once ? "this once" : "now and from now on"}? [Y/n] `;
  const { success, stdout } = await localSh(askScript(question, {}), { stdin: "null", stderr: "null" }).output();
  const agreed = success && /^(y|yes|)$/i.test(new TextDecoder().decode(stdout).trim());
  if (once) return agreed;
  if (!agreed) await say("commands = false under [[ssh]] in config.toml gives ssh's own login");
  try {
    if (success) writeStateEntry(ANSWERS, account, agreed ? "skip" : "keep");
    if (agreed) await say(`promptssh doctor ${hostName} tries the start-up again`);
  } catch (error) {
    swallow(error);
    if (agreed) await say("that cannot be remembered: set commands = false under [[ssh]] in config.toml");
  }
  return agreed;
}
