import bootstrap from "../../shell/login/bootstrap.sh" with { type: "text" };
import clean from "../../shell/login/clean.sh" with { type: "text" };
import define from "../../shell/login/define.sh" with { type: "text" };
import finder from "../../shell/login/finder.sh" with { type: "text" };
import handOver from "../../shell/login/hand_over.sh" with { type: "text" };
import link from "../../shell/login/link.sh" with { type: "text" };
import main from "../../shell/login/main.sh" with { type: "text" };
import plain from "../../shell/login/plain.sh" with { type: "text" };
import prepare from "../../shell/login/prepare.sh" with { type: "text" };
import rcFish from "../../shell/login/rc.fish" with { type: "text" };
import rcTcsh from "../../shell/login/rc.tcsh" with { type: "text" };
import rcZsh from "../../shell/login/rc.zsh" with { type: "text" };
import rcCommand from "../../shell/login/rc_command.sh" with { type: "text" };
import rcLogin from "../../shell/login/rc_login.sh" with { type: "text" };
import startCommand from "../../shell/login/start_command.sh" with { type: "text" };
import startLogin from "../../shell/login/start_login.sh" with { type: "text" };
import wait from "../../shell/login/wait.sh" with { type: "text" };
import watch from "../../shell/login/watch.sh" with { type: "text" };
import { assign, pack } from "../base/pack.ts";
import { remoteCommand } from "../base/sh.ts";

export interface BootstrapOptions {
  /** Marks the greeting. It is no secret. */
  nonce: string;
  /** The private directory's name, to which the server adds its process id. */
  directory: string;
  names: readonly string[];
  /** Undefined for a login shell. */
  command: string | undefined;
  /** The name of a shell to start in place of the login shell. */
  shell: string | undefined;
  motd: boolean;
}

/** Dropbear drops a longer command. */
export const BOOTSTRAP_LIMIT = 9000;
/** Linux takes no longer argument. */
const ARGUMENT_LIMIT = 131_071;

const SHELL_FILES: readonly { shell: string; file: string; script: string }[] = [
  { shell: "tcsh", file: ".tcshrc", script: rcTcsh },
  { shell: "fish", file: "rc.fish", script: rcFish },
  { shell: "zsh", file: ".zshenv", script: rcZsh },
];

export interface Bootstrap {
  /** The remote command. */
  readonly command: string;
  /** The files that did not fit into it, which the channel must bring before the shell starts. */
  readonly late: Readonly<Record<string, string>>;
}

/** Undefined if the user's command leaves no room. `needed` says that it would fail without the prompts anyway. */
export function buildBootstrap(options: BootstrapOptions, needed: boolean): Bootstrap | undefined {
  // Room for many names is made by leaving out the rarer shells first. Only a login with such a shell then waits.
  for (let count = 0; count <= SHELL_FILES.length; count++) {
    const left = SHELL_FILES.slice(0, count);
    const files = { ...commonFiles(options, left.map(({ shell }) => shell)), ...filesOf(SHELL_FILES.slice(count)) };
    const command = compose(options, files);
    if (command.length <= BOOTSTRAP_LIMIT) return { command, late: filesOf(left) };
  }
  const bare = compose(options, { start: pack(handOver, wait, plain) });
  // A command that is over Dropbear's limit by itself can only be meant for another server.
  const anyway = needed || new TextEncoder().encode(options.command).length > BOOTSTRAP_LIMIT;
  if (bare.length > (anyway ? ARGUMENT_LIMIT : BOOTSTRAP_LIMIT)) return undefined;
  return { command: bare, late: { ...commonFiles(options, []), ...filesOf(SHELL_FILES) } };
}

/** What starts the user's shell with the prompts. `late` names the shells that must wait for their file. */
function commonFiles({ names, command, shell }: BootstrapOptions, late: readonly string[]): Record<string, string> {
  const login = command === undefined;
  const settings = assign({ _ps_shell: shell ?? "", _ps_late: `:${late.join(":")}:` });
  return {
    start: settings + pack(handOver, prepare, login ? startLogin : startCommand),
    rc: pack(define, login ? rcLogin : rcCommand),
    names: names.join(" "),
  };
}

function filesOf(shells: typeof SHELL_FILES): Record<string, string> {
  return Object.fromEntries(shells.map(({ file, script }) => [file, pack(script)]));
}

function compose({ nonce, directory, command, motd }: BootstrapOptions, more: Record<string, string>): string {
  const mark = assign({ _ps_nonce: nonce });
  const files = { main: mark + pack(watch, clean, main), link: mark + pack(link), ...more };
  const script = mark + assign({ _ps_motd: motd && command === undefined ? "1" : "" }) + pack(bootstrap, plain);
  return remoteCommand(script, directory, command ?? "", pack(finder), ...Object.entries(files).flat());
}
