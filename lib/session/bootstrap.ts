import bootstrap from "../../shell/login/bootstrap.sh" with { type: "text" };
import clean from "../../shell/login/clean.sh" with { type: "text" };
import define from "../../shell/login/define.sh" with { type: "text" };
import finder from "../../shell/login/finder.sh" with { type: "text" };
import greet from "../../shell/login/greet.sh" with { type: "text" };
import handOver from "../../shell/login/hand_over.sh" with { type: "text" };
import link from "../../shell/login/link.sh" with { type: "text" };
import main from "../../shell/login/main.sh" with { type: "text" };
import plain from "../../shell/login/plain.sh" with { type: "text" };
import prepare from "../../shell/login/prepare.sh" with { type: "text" };
import rcCommand from "../../shell/login/rc_command.sh" with { type: "text" };
import rcLogin from "../../shell/login/rc_login.sh" with { type: "text" };
import rcFish from "../../shell/login/rc.fish" with { type: "text" };
import rcTcsh from "../../shell/login/rc.tcsh" with { type: "text" };
import rcZsh from "../../shell/login/rc.zsh" with { type: "text" };
import startCommand from "../../shell/login/start_command.sh" with { type: "text" };
import startLogin from "../../shell/login/start_login.sh" with { type: "text" };
import wait from "../../shell/login/wait.sh" with { type: "text" };
import watch from "../../shell/login/watch.sh" with { type: "text" };
import { assign, pack } from "../sh/pack.ts";
import { remoteCommand } from "../sh/quote.ts";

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

export interface Bootstrap {
  /** The remote command. */
  readonly command: string;
  /** The files that did not fit into it, which the channel must bring before the shell starts. */
  readonly late: Readonly<Record<string, string>>;
}

/** Undefined if the user's command leaves no room. `needed` says that it would fail without the prompts anyway. */
export function buildBootstrap(options: BootstrapOptions, needed: boolean): Bootstrap | undefined {
  const files = shellFiles(options);
  const whole = compose(options, files);
  if (whole.length <= BOOTSTRAP_LIMIT) return { command: whole, late: {} };
  const bare = compose(options, { start: pack(handOver, wait, plain) });
  // A command that is over Dropbear's limit by itself can only be meant for another server.
  const anyway = needed || new TextEncoder().encode(options.command).length > BOOTSTRAP_LIMIT;
  return bare.length <= (anyway ? ARGUMENT_LIMIT : BOOTSTRAP_LIMIT) ? { command: bare, late: files } : undefined;
}

/** What starts the user's shell with the prompts. */
function shellFiles({ names, command, shell }: BootstrapOptions): Record<string, string> {
  const login = command === undefined;
  return {
    start: assign({ _ps_shell: shell ?? "" }) + pack(handOver, prepare, login ? startLogin : startCommand),
    rc: pack(define, login ? rcLogin : rcCommand),
    ".zshenv": pack(rcZsh),
    "rc.fish": pack(rcFish),
    ".tcshrc": pack(rcTcsh),
    names: names.join(" "),
  };
}

function compose({ nonce, directory, command, motd }: BootstrapOptions, more: Record<string, string>): string {
  const greeting = assign({ _ps_nonce: nonce, _ps_motd: motd && command === undefined ? "1" : "" }) + pack(greet);
  const files = {
    main: `${greeting}\n${pack(main)}`,
    watch: pack(watch),
    link: assign({ _ps_nonce: nonce }) + pack(link),
    clean: pack(clean),
    ...more,
  };
  const script = `${greeting}\n${pack(bootstrap, plain)}`;
  return remoteCommand(script, directory, command ?? "", pack(finder), ...Object.entries(files).flat());
}
