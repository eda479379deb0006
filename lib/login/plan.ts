import type { Config } from "../config/config.ts";
import type { HostSettings } from "../config/hosts.ts";
import { partsOf } from "../policy/identity.ts";
import { allowsPrompt } from "../policy/scope.ts";
import { promptNames } from "../prompt/file/names.ts";
import type { ScreenHost } from "../screen/keyed_terminal.ts";
import { type CommandLine, isLossy } from "../ssh/grammar.ts";
import { resolveHost, resolveSsh } from "../ssh/resolve.ts";
import { captureSsh } from "../ssh/spawn.ts";
import { type Bootstrap, buildBootstrap, prepareBootstrap } from "./bootstrap.ts";
import { skipsStartUp } from "./no_start_up.ts";
import { wantedFile } from "./room.ts";
import { directoryName, randomWord } from "./tag.ts";
import { namesAny, wantsPrompts } from "./wants_prompts.ts";

/** A shell runs a command of such a name by itself. `promptssh run` still reaches the prompt. */
const SHELL_HOOK =
  /^(?:(?:pre|post|cwd|job|beep)cmd|preexec|periodic|chpwd|shell|helpcommand|zsh(?:exit|addhistory|_\w+)|TRAP\w+|fish_\w+|command_not_found_handler?)$/;

/** How to run ssh: with these arguments alone, with the key if `host` is given, or as a session. */
export type LoginPlan = { plain: readonly string[]; host?: ScreenHost } | SessionPlan;

export interface SessionPlan {
  readonly config: Config;
  readonly settings: HostSettings;
  readonly hostName: string;
  readonly address: string | undefined;
  readonly account: string;
  /** The arguments of ssh's own login or command, for where our start-up cannot be used. */
  readonly ownArgs: readonly string[];
  readonly nonce: string;
  /** Whether ssh will ask for a terminal. */
  readonly terminal: boolean;
  /** A login shell, and not a command. */
  readonly login: boolean;
  /** Whether the user is known to be after a prompt, and should hear if there are none. */
  readonly expectsPrompts: boolean;
  /** The socket of the user's own master. */
  readonly sharedPath: string | undefined;
  readonly sshArgs: readonly string[];
  readonly bootstrap: Bootstrap;
  /** Whether the bootstrap goes as `RemoteCommand`, with which ssh's `Match sessiontype shell` still applies. */
  readonly asOption: boolean;
  /** Whether ssh hides the timing of keystrokes. */
  readonly padsKeystrokes: boolean;
}

export interface LoginPlanOptions {
  resolve?: typeof resolveSsh;
  /** For a command that sends messages of its own. */
  nonce?: string;
  /** Runs our start-up also where the user has chosen to log in without it. */
  retry?: boolean;
}

export async function planLogin(line: CommandLine, config: Config, options: LoginPlanOptions = {}): Promise<LoginPlan> {
  const { resolve = resolveSsh, nonce = randomWord(10), retry = false } = options;
  const typed = line.command.length ? line.command.join(" ") : undefined;
  const prompts = promptNames(config);
  const arrange = (address: string, options: readonly string[]) => [...line.before, address, ...line.after, ...options];
  const plainly = (sshArgs: readonly string[]) => ({
    plain: [...sshArgs, ...typed === undefined ? [] : ["--", ...line.command]],
  });
  // At a terminal, ssh's config may ask for one on the server, and the command then gets the key.
  if (typed !== undefined && config.ssh.length === 0 && !Deno.stdin.isTerminal() && !wantsPrompts(typed, prompts)) {
    return plainly(arrange(line.destination, []));
  }

  const resolving = resolveHost(config, line.destination, { arrange, resolve });
  if (typed === undefined) prepareBootstrap();
  const resolved = await resolving;
  const { settings, sshArgs, ssh } = resolved;
  if (!ssh || !settings.enabled || !startsShell(ssh) || [...sshArgs, ...line.command].some(isLossy)) {
    return plainly(sshArgs);
  }
  const configured = ssh.get("remotecommand");
  // With both, ssh has an error to report.
  if (typed !== undefined && configured !== undefined) return plainly(sshArgs);
  const command = typed ?? configured;
  const login = command === undefined;
  const terminal = asksForTerminal(ssh, line, login);
  const host = { config, settings, hostName: partsOf(line.destination).host, address: resolved.address };
  const own = { ...plainly(sshArgs), host: terminal ? host : undefined };
  if (login ? !terminal : !wantsPrompts(command, prompts)) return own;
  if (!settings.commands || (!retry && skipsStartUp(resolved.account))) return own;

  const allowed = prompts.filter((name) => allowsPrompt({ settings }, name));
  const names = [...new Set(["promptssh", ...allowed.filter((name) => !SHELL_HOOK.test(name))])];
  const expectsPrompts = login || namesAny(command, names);
  // A short command must not take over the panes of a session that goes on.
  const account = [ssh.get("hostname")!, ssh.get("port")!, ssh.get("user")!, ssh.get("proxyjump") ?? "", `${terminal}`];
  const bootstrap = buildBootstrap({
    nonce,
    directory: await directoryName(account),
    names,
    command,
    shell: settings.shell === "auto" ? undefined : settings.shell,
    motd: settings.motd,
    wanted: wantedFile(resolved.account),
  }, expectsPrompts);
  if (bootstrap === undefined) return own;

  const overrides = [
    ...configured === undefined ? [] : ["-o", "RemoteCommand=none"],
    ...login && ssh.get("requesttty") === "auto" ? ["-t"] : [],
  ];
  return {
    ...host,
    account: resolved.account,
    ownArgs: own.plain,
    nonce,
    terminal,
    login,
    expectsPrompts,
    sharedPath: await usableMaster(ssh, sshArgs),
    sshArgs: [...overrides, ...sshArgs],
    bootstrap,
    asOption: login && ssh.has("sessiontype"),
    padsKeystrokes: terminal && !/^(no|false)$/.test(ssh.get("obscurekeystroketiming") ?? "no"),
  };
}

function startsShell(ssh: ReadonlyMap<string, string>): boolean {
  return (ssh.get("sessiontype") ?? "default") === "default" && ssh.get("forkafterauthentication") !== "yes";
}

function asksForTerminal(ssh: ReadonlyMap<string, string>, line: CommandLine, login: boolean): boolean {
  const request = ssh.get("requesttty");
  if (request === "force") return true;
  const hasTerminal = Deno.stdin.isTerminal() && !line.flags.has("n") && ssh.get("stdinnull") !== "yes";
  return hasTerminal && (request === "auto" ? login : request === "true" || request === "yes");
}

/** The user's control path, if a master listens there or this ssh will become one. */
async function usableMaster(ssh: ReadonlyMap<string, string>, sshArgs: readonly string[]): Promise<string | undefined> {
  const path = ssh.get("controlpath");
  if (path === undefined || !/^(false|no)$/.test(ssh.get("controlmaster")!)) return path;
  return (await captureSsh(["-O", "check", ...sshArgs])).success ? path : undefined;
}
