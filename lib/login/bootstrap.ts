// The remote command of a session: two `sh -c` in a row, which any login shell parses alike.
import awaitLink from "../../shell/login/await.sh" with { type: "text" };
import clean from "../../shell/login/clean.sh" with { type: "text" };
import define from "../../shell/login/define.sh" with { type: "text" };
import listing from "../../shell/login/listing.sh" with { type: "text" };
import finder from "../../shell/login/finder.sh" with { type: "text" };
import install from "../../shell/login/install.sh" with { type: "text" };
import launch from "../../shell/login/launch.sh" with { type: "text" };
import launchCommand from "../../shell/login/launch_command.sh" with { type: "text" };
import launchLogin from "../../shell/login/launch_login.sh" with { type: "text" };
import link from "../../shell/login/link.sh" with { type: "text" };
import main from "../../shell/login/main.sh" with { type: "text" };
import plain from "../../shell/login/plain.sh" with { type: "text" };
import plainCommand from "../../shell/login/plain_command.sh" with { type: "text" };
import plainLogin from "../../shell/login/plain_login.sh" with { type: "text" };
import rcFish from "../../shell/login/rc.fish" with { type: "text" };
import rcTcsh from "../../shell/login/rc.tcsh" with { type: "text" };
import rcZsh from "../../shell/login/rc.zsh" with { type: "text" };
import rcCommand from "../../shell/login/rc_command.sh" with { type: "text" };
import rcLogin from "../../shell/login/rc_login.sh" with { type: "text" };
import reset from "../../shell/reset.sh" with { type: "text" };
import scripts from "../../shell/login/scripts.sh" with { type: "text" };
import session from "../../shell/login/session.sh" with { type: "text" };
import start from "../../shell/login/start.sh" with { type: "text" };
import startCommand from "../../shell/login/start_command.sh" with { type: "text" };
import startLogin from "../../shell/login/start_login.sh" with { type: "text" };
import tmux from "../../shell/login/tmux.sh" with { type: "text" };
import umask from "../../shell/login/umask.sh" with { type: "text" };
import welcome from "../../shell/login/welcome.sh" with { type: "text" };
import { assign, pack } from "../base/pack.ts";
import { escape, markedWord, quote, shLine } from "../base/sh.ts";
import { BUILT_IN_NAMES } from "../prompt/file/names.ts";
import { abbreviate, EXPANDER } from "./abbreviate.ts";
import { ALL_FILES, SHELL_FILES } from "./room.ts";

export interface BootstrapOptions {
  /** Marks the server's messages. It is no secret. */
  nonce: string;
  /** The private directory's name. */
  directory: string;
  names: readonly string[];
  /** Undefined for a login shell. */
  command: string | undefined;
  /** The name of a shell to start in place of the login shell. */
  shell: string | undefined;
  motd: boolean;
  /** What `wantedFile` says of the account. */
  wanted?: string;
}

export interface Bootstrap {
  /** The remote command. */
  readonly command: string;
  /** The files that did not fit into it. Whoever needs one that is missing asks for the channel, which brings them. */
  readonly late: Readonly<Record<string, string>>;
  /**
   * The same files as the value of OVERFLOW_VARIABLE, which spares the channel where sshd accepts `LC_*`.
   * Empty if they are too large. */
  readonly overflow: string;
}

export const OVERFLOW_VARIABLE = "LC_PROMPTSSH";
/** Dropbear drops a longer command. */
export const BOOTSTRAP_LIMIT = 9000;
/** Linux takes no longer argument. */
const ARGUMENT_LIMIT = 131_071;
/** Every server takes a packet of 32 KB. */
const PACKET_LIMIT = 30_000;
/** The size of the file into which the relay writes call.sh. */
export const CALL_RESERVE = 12_000;

type Files = Record<string, string>;

/** Undefined if the user's command leaves no room. `needed` says that it would fail without the prompts anyway. */
export function buildBootstrap(options: BootstrapOptions, needed: boolean): Bootstrap | undefined {
  prepareBootstrap();
  const [common, forShells] = [commonFiles(options), shellFiles(options)];
  // `start` goes last, since its presence says that the others are there.
  const files = [...forShells, ...Object.entries(common)];
  const { texts: [set, first, rest, ...short], rules } = abbreviate([
    "set --",
    ...installer(options),
    ...files.map((file) => ` ${quote(...file)}`),
  ]);
  const words = new Map(files.map(([name], index) => [name, short[index]!]));
  const wordsOf = (names: readonly string[]) => names.map((name) => words.get(name)).join("");
  const [head, tail] = frame(options, rules);
  const size = (names: readonly string[]) => [head, first, wordsOf(names), rest, tail].join("").length;

  let sent = [...words.keys()];
  if (options.wanted !== ALL_FILES || options.command !== undefined || size(sent) > PACKET_LIMIT) {
    // The first of them is what this account is expected to need. Without it, the login waits for the channel anyway.
    const [expected, ...others] = forShells.map(([name]) => name);
    sent = [...Object.keys(common), expected!];
    if (size(sent) > BOOTSTRAP_LIMIT) sent = [];
    else for (const name of others) if (size([...sent, name]) <= BOOTSTRAP_LIMIT) sent.push(name);
    // A command that is over Dropbear's limit by itself can only be meant for another server.
    const anyway = needed || new TextEncoder().encode(options.command).length > BOOTSTRAP_LIMIT;
    if (size(sent) > (anyway ? ARGUMENT_LIMIT : BOOTSTRAP_LIMIT)) return undefined;
  }
  const late = files.filter(([name]) => !sent.includes(name));
  // listing.sh knows the variable's end by this way of writing a newline.
  const overflow = `${set}${wordsOf(late.map(([name]) => name))}\\0012`;
  return {
    command: [head, first, wordsOf(sent), rest, tail].join(""),
    late: Object.fromEntries(late),
    overflow: late.length && overflow.length <= PACKET_LIMIT ? overflow : "",
  };
}

/** Does the part of the work that no setting changes, for while ssh reads its config. */
export function prepareBootstrap(): void {
  // The names that come first get the shortest forms.
  pack(start, startLogin, finder, define, awaitLink, rcLogin, session, install, main, welcome, clean, link, umask);
  pack(scripts, launch, launchLogin, plain, plainLogin, rcFish, rcTcsh, rcZsh, tmux, listing);
}

function commonFiles({ names, command, shell }: BootstrapOptions): Files {
  return {
    names: `${names.join(" ")}\n`,
    finder: `${oneLine(pack(reset, finder))}\n`,
    scripts: pack(scripts),
    start: assign({ _ps_shell: shell ?? "" }) + pack(start, ...command === undefined ? [] : [startCommand], startLogin),
  };
}

/** What only some shells or systems read, the most wanted first. Together they never fit. */
function shellFiles({ command, shell, wanted }: BootstrapOptions): [name: string, text: string][] {
  const files: [string, string][] = [
    ["rc", pack(define, rcLogin)],
    ["listing", pack(listing)],
    ["tmux", pack(tmux)],
    [".zshenv", assign({ _ps_built_in: BUILT_IN_NAMES.join(":") }) + pack(rcZsh)],
    ["rc.fish", `${pack(rcFish)}\n`],
    [".tcshrc", `${pack(rcTcsh)}\n`],
  ];
  if (command !== undefined) files.unshift(["run", pack(define, rcCommand)]);
  const first = SHELL_FILES.get(shell ?? "") ?? wanted;
  return files.toSorted(([one], [other]) => Number(other === first) - Number(one === first));
}

/** The script that fills the private directory, before and after the place for more files. */
function installer({ nonce, command, motd }: BootstrapOptions): [string, string] {
  const login = command === undefined;
  const mark = assign({ _ps_nonce: nonce });
  const files = {
    main: mark + assign({ _ps_separator: "\x1f" }) + pack(reset, session, ...login ? [umask] : [], clean, main),
    await: pack(awaitLink),
    link: mark + pack(reset, link),
  };
  const opening = [
    // elvish, and a shell under `set -e`, would stop at a command that fails.
    'trap "wait;exit 0" 0',
    pack(reset),
    ...login ? [assign({ _ps_motd: motd ? 1 : "" }) + pack(welcome)] : [],
    `set -- "$@" ${quote(...Object.entries(files).flat())}`,
  ];
  return [opening.join("\n"), `\n${assign({ _ps_reserve: CALL_RESERVE })}${pack(install)}`];
}

/** The remote command, before and after the abbreviated installer. */
function frame({ nonce, directory, command }: BootstrapOptions, rules: string): [string, string] {
  const login = command === undefined;
  // A start-up file may have spoilt PATH.
  const expand =
    `exec 2>/dev/null;PATH=$PATH:/usr/bin:/bin;eval "set --;$(printf %b "\${${OVERFLOW_VARIABLE}-}\${2#*:}"|${EXPANDER})"`;
  const line = [
    `${shLine(expand)} ${directory} ${markedWord(rules)} ${markedWord("\0")};`,
    `exec ${shLine(oneLine(pack(login ? launchLogin : launchCommand, launch)))} sh ${nonce} ${directory}`,
    markedWord(oneLine(pack(plain, login ? plainLogin : plainCommand))),
    markedWord(escape(command ?? "")),
  ].join(" ");
  return line.split("\0") as [string, string];
}

/** For a packed script that has no line end inside quotes, and none right after a pattern of a `case`. */
function oneLine(script: string): string {
  return script.replaceAll(/((?:^|[\s;&|])(?:then|else|do|in|\{))\n/g, "$1 ").replaceAll(/(;;|&|\|)\n/g, "$1")
    .replaceAll("\n", ";");
}
