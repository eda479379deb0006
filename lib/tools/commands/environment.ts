// What a command's shell starts with: the exports of an interactive login, and whatever earlier commands exported or
// defined. It is kept as that shell printed it, one character for each byte, and goes back to that shell only.
import { Buffer } from "node:buffer";
import { parse } from "unbash";
import { hashOf } from "../text.ts";

/** By name: what follows the `=`, still quoted. */
type Exports = ReadonlyMap<string, string>;

/** No command has a person at it, so nothing may wait for one. */
export const UNATTENDED_VARIABLES = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  SYSTEMD_PAGER: "cat",
  MANPAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  EDITOR: "false",
  VISUAL: "false",
  TERM: "dumb",
};

/** Each shell sets these for itself, or they are ours. */
const UNKEPT = /^(_|_P[0-9a-z]+|_P[A-Z]|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|TMOUT|GPG_TTY|PROMPTSSH_(SHELL|LIST|JOB))$/;
const STATEMENT = /(?:\$'(?:\\.|[^'\\])*'|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\n'"\\])+/gs;
const EXPORT = /^(?:declare -[irxltu]+|export|typeset -x) (\w+)=(.*)$/s;
/** Version managers wrap these, and loading their functions would slow most commands. */
const BUILTINS = ["cd", "pushd", "popd", "exit", "ls"];

export class ShellEnvironment {
  /** What the shell has without our help. */
  readonly #inherited: Exports;
  readonly #login: Exports;
  #current: Map<string, string>;
  #functions = new Map<string, string>();
  /** The names of the login's functions, until one is needed and all are fetched. */
  #unfetched: string[];

  /** Both are what `export -p` printed. The login's may come after the lines of `declare -F`. */
  constructor(
    inherited: string,
    login: string | undefined,
    private readonly fetchFunctions: (signal?: AbortSignal) => Promise<string>,
  ) {
    this.#inherited = parseExports(inherited);
    this.#login = login === undefined ? this.#inherited : parseExports(login);
    this.#current = new Map(this.#login);
    this.#unfetched = [...login?.matchAll(/^declare -f ([^_\s]\S*)$/gm) ?? []].map(([, name]) => name!);
  }

  /** The exports of the login alone. */
  get loginVariables(): Map<string, string> {
    return valuesOf(this.#login);
  }

  get variables(): Map<string, string> {
    return valuesOf(this.#current);
  }

  /** Differs once a command would mean something else, since an export or a function that it names has changed. */
  fingerprintFor(command: string): string {
    return hashOf(Buffer.from(JSON.stringify([[...this.#current].sort(), this.functionsNamedIn(command)])));
  }

  /** The definitions of the functions whose names stand in the command. */
  functionsNamedIn(command: string): string[] {
    return namedIn(command, [...this.#functions.keys()]).map((name) => this.#functions.get(name)!);
  }

  /** sh that sets the environment up. Functions can be large, and are sent only with a command that names one. */
  async definitionsFor(command: string, signal?: AbortSignal): Promise<{ definitions: Buffer; hasFunctions: boolean }> {
    if (namedIn(command, this.#unfetched).length > 0) {
      this.#functions = new Map([...parseFunctions(await this.fetchFunctions(signal)), ...this.#functions]);
      this.#unfetched = [];
    }
    const hasFunctions = this.functionsNamedIn(command).length > 0;
    const lines = [
      ...[...this.#inherited.keys()].filter((name) => !this.#current.has(name)).map((name) => `unset ${name}`),
      ...[...this.#current].filter(([name, text]) => this.#inherited.get(name) !== text)
        .map(([name, text]) => `export ${name}=${text}`),
      ...hasFunctions ? ["shopt -s extglob", ...this.#functions.values()] : [],
    ];
    return { definitions: Buffer.from(lines.join("\n"), "latin1"), hasFunctions };
  }

  /** Takes over what a command changed. Both are what `export -p` printed. */
  updateExports(before: string, after: string): void {
    const [old, now] = [parseExports(before), parseExports(after)];
    for (const name of old.keys()) if (!now.has(name)) this.#current.delete(name);
    for (const [name, text] of now) if (old.get(name) !== text) this.#current.set(name, text);
  }

  /** `listed` is what `declare -f` printed, in a shell that was given the earlier functions or not. */
  updateFunctions(listed: string, hadFunctions: boolean): void {
    this.#functions = new Map([...hadFunctions ? [] : this.#functions, ...parseFunctions(listed)]);
  }
}

function parseExports(listed: string): Exports {
  return new Map((listed.match(STATEMENT) ?? []).flatMap((statement) => {
    const [, name, text] = statement.match(EXPORT) ?? [];
    return name && !UNKEPT.test(name) && !Object.hasOwn(UNATTENDED_VARIABLES, name) ? [[name, text!] as const] : [];
  }));
}

function parseFunctions(listed: string): [name: string, definition: string][] {
  return listed.split(/^(?=\S+ \(\) $)/m).flatMap((definition) => {
    const [, name] = definition.match(/^(\S+) \(\) \n/) ?? [];
    return name ? [[name, definition.trimEnd()] as [string, string]] : [];
  });
}

function namedIn(command: string, names: readonly string[]): string[] {
  const words = new Set(command.split(/[\s;&|()`'"]+/));
  return names.filter((name) => words.has(name) && !BUILTINS.includes(name));
}

const values = new Map<string, string>();

function valuesOf(exports: Exports): Map<string, string> {
  return new Map([...exports].map(([name, text]) => {
    if (!values.has(text)) values.set(text, unquote(Buffer.from(text, "latin1").toString()));
    return [name, values.get(text)!];
  }));
}

function unquote(text: string): string {
  const command = parse(`: ${text}`).commands[0]?.command;
  const [word] = command?.type === "Command" ? command.args : [];
  return word?.type === "Word" ? word.value : "";
}
