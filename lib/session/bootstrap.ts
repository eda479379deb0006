import bootstrap from "../../shell/login/bootstrap.sh" with { type: "text" };
import clean from "../../shell/login/clean.sh" with { type: "text" };
import define from "../../shell/login/define.sh" with { type: "text" };
import finder from "../../shell/login/finder.sh" with { type: "text" };
import greet from "../../shell/login/greet.sh" with { type: "text" };
import link from "../../shell/login/link.sh" with { type: "text" };
import main from "../../shell/login/main.sh" with { type: "text" };
import prepare from "../../shell/login/prepare.sh" with { type: "text" };
import rcCommand from "../../shell/login/rc_command.sh" with { type: "text" };
import rcLogin from "../../shell/login/rc_login.sh" with { type: "text" };
import rcFish from "../../shell/login/rc.fish" with { type: "text" };
import rcTcsh from "../../shell/login/rc.tcsh" with { type: "text" };
import rcZsh from "../../shell/login/rc.zsh" with { type: "text" };
import startCommand from "../../shell/login/start_command.sh" with { type: "text" };
import startLogin from "../../shell/login/start_login.sh" with { type: "text" };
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

/**
 * The remote command. The prompts' names are left for the channel to bring if they do not fit. Undefined if the user's
 * command leaves no room for it.
 */
export function buildBootstrap(options: BootstrapOptions): string | undefined {
  const whole = compose(options, true);
  if (whole.length <= BOOTSTRAP_LIMIT) return whole;
  const bare = compose(options, false);
  if (bare.length <= BOOTSTRAP_LIMIT) return bare;
  // A command that is over Dropbear's limit by itself can only be meant for another server.
  const alone = new TextEncoder().encode(options.command).length;
  return alone > BOOTSTRAP_LIMIT && bare.length <= ARGUMENT_LIMIT ? bare : undefined;
}

function compose({ nonce, directory, names, command, shell, motd }: BootstrapOptions, withNames: boolean): string {
  const login = command === undefined;
  const greeting = assign({ _ps_nonce: nonce, _ps_motd: login && motd ? "1" : "" }) + pack(greet);
  const files = {
    main: `${greeting}\n${pack(main)}`,
    watch: pack(watch),
    link: assign({ _ps_nonce: nonce }) + pack(link),
    clean: pack(clean),
    start: assign({ _ps_more: withNames ? "" : "1", _ps_shell: shell ?? "" }) +
      pack(prepare, login ? startLogin : startCommand),
    rc: pack(define, login ? rcLogin : rcCommand),
    ".zshenv": pack(rcZsh),
    "rc.fish": pack(rcFish),
    ".tcshrc": pack(rcTcsh),
    names: withNames ? names.join(" ") : "promptssh",
  };
  const script = `${greeting}\n${pack(bootstrap)}`;
  return remoteCommand(script, directory, command ?? "", pack(finder), ...Object.entries(files).flat());
}
