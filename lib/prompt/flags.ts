// A prompt's flags: which it takes, its --help, and their completion.
import { type Field, labelOf } from "../args/field.ts";
import { describeFlags, describeUsage, spelling } from "../args/help.ts";
import { isFlag, matchFlag } from "../args/words.ts";
import { usageFailure } from "../base/failure.ts";
import { tryPrompt } from "./file/library.ts";
import type { Prompt } from "./file/prompt_file.ts";

function toggle(name: string, description: string, short?: string): Field {
  return { name, type: "boolean", description, short };
}

function option(name: string, value: string, description: string, more: Partial<Field> = {}): Field {
  return { name, type: "string", value, description, ...more };
}

export const COMMON_FLAGS: readonly Field[] = [
  option("model", "MODEL", "Use this provider, provider/model, variant or group", { short: "m" }),
  toggle("continue", "Follow up on the last answer", "c"),
  toggle("render", "Print the prompt, and call no model", "r"),
  toggle("dry", "Print the model, its settings and exactly what would be sent"),
  toggle("sudo", "Read files and run commands through sudo"),
  option("sudo-user", "USER", "The same, as this account"),
  toggle("help", "Print this help", "h"),
];

const APPLY_FLAGS: readonly Field[] = [
  toggle("apply", "Show the change, ask, and write it to the file"),
  option("check", "COMMAND", "Test the file with this. A change that fails it is taken back"),
  toggle("undo", "Take back the last change that --apply made"),
];

export const FLEET_FLAGS: readonly Field[] = [
  option("jobs", "N", "With --ssh-dest: how many hosts at once (default: 8)", { type: "integer" }),
  toggle("json", "With --ssh-dest: print one line of JSON for each host"),
  toggle("together", "With --ssh-dest: ask once, about all the hosts"),
  option("timeout", "SECONDS", "With --ssh-dest: how long to wait for a host (default: 60)", { type: "integer" }),
  toggle("reuse-password", "With --ssh-dest: give every host the same sudo password"),
];

/** Only for what is typed on the user's own machine. */
export const LOCAL_FLAGS: readonly Field[] = [
  option("ssh-dest", "HOST", "Take files and commands from HOST or @GROUP; may be repeated", { list: true }),
  ...FLEET_FLAGS,
  option("config-model", "MODEL", "The same as --model"),
  option("config-temperature", "NUMBER", "Set the temperature", { type: "number" }),
  option("config-max-tokens", "N", "Limit the answer's length", { type: "integer" }),
  option("config-system", "TEXT", "Set the system message"),
  option("config-cache-ttl", "SECONDS", "Reuse an answer for this long", { type: "integer" }),
  toggle("config-stream", "Stream the answer"),
  toggle("config-no-stream", "Wait for the whole answer"),
];

/** The flags that a prompt takes besides its own inputs. */
export function standardFlags(prompt: Prompt, local: boolean): Field[] {
  return [...prompt.replaces ? APPLY_FLAGS : [], ...COMMON_FLAGS, ...local ? LOCAL_FLAGS : []];
}

/** Every flag that can be typed by its long name. An input hides a standard flag of the same name. */
export function visibleFlags(prompt: Prompt, local: boolean): Field[] {
  const own = prompt.fields.filter(({ positional }) => !positional);
  return [...own, ...standardFlags(prompt, local).filter((flag) => !own.some(({ name }) => name === flag.name))];
}

/** Takes the prompt's name out of what follows `promptssh run`. Standard flags may come before it. */
export function takeName(args: readonly string[]): { name?: string; args: string[] } {
  let index = 0;
  for (; index < args.length && isFlag(args[index]!); index++) {
    const match = matchFlag(args[index]!, [...APPLY_FLAGS, ...COMMON_FLAGS, ...LOCAL_FLAGS]);
    if (!match) throw usageFailure(`the prompt's name must come before ${args[index]!.slice(0, 100)}`);
    if (match.field.type !== "boolean" && match.value === undefined) index++;
  }
  return { name: args[index], args: args.toSpliced(index, 1) };
}

export function helpOf(prompt: Prompt, local: boolean): string {
  const positional = prompt.fields.filter((field) => field.positional);
  const flags = visibleFlags(prompt, local);
  const usage = [
    prompt.source.name,
    ...flags.filter(({ required }) => required).map(spelling),
    "[OPTIONS]",
    ...prompt.files ? ["[FILE…]"] : [],
    ...positional.map((field, index) => {
      const label = labelOf(field) + (index === positional.length - 1 && field.type === "string" ? "…" : "");
      return field.required && field.name !== prompt.asks ? label : `[${label}]`;
    }),
  ];
  const own = flags.filter((flag) => prompt.fields.includes(flag));
  const sections = [
    describeUsage(prompt.description, usage.join(" ")),
    describeFlags([...positional, ...own]),
    describeFlags(flags.filter((flag) => !own.includes(flag))),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

/**
 * Candidates for the last of the words after a prompt's name. None means that file names are the best guess.
 * `local` adds the flags that work only on the user's machine.
 */
export function completeWords(name: string, words: readonly string[], local = false): string[] {
  const prompt = tryPrompt(name);
  if (!prompt) return [];
  return completeFlags(visibleFlags(prompt, local), words, prompt.fields.filter(({ positional }) => positional));
}

export function completeFlags(flags: readonly Field[], words: readonly string[], positional: readonly Field[] = []) {
  const typed = words.at(-1) ?? "";
  const choices = (field: Field | undefined, before = "") =>
    (field?.choices ?? []).map((choice) => `${before}${choice}`).filter((each) => each.startsWith(typed));

  let awaiting: Field | undefined;
  let [position, ended] = [0, false];
  for (const word of words.slice(0, -1)) {
    // bash makes a word of the `=` in `--flag=value`.
    if (awaiting) awaiting = word === "=" ? awaiting : undefined;
    else if (word === "--") ended = true;
    else if (ended || !isFlag(word)) position++;
    else {
      const match = matchFlag(word, flags);
      if (match && match.field.type !== "boolean" && match.value === undefined) awaiting = match.field;
    }
  }
  if (awaiting) return typed === "=" ? (awaiting.choices ?? []).map(String) : choices(awaiting);
  if (ended || !typed.startsWith("-")) return choices(positional[position]);
  if (typed.includes("=")) return choices(matchFlag(typed, flags)?.field, typed.slice(0, typed.indexOf("=") + 1));
  const names = flags.map(({ name, type, default: on }) => type === "boolean" && on ? `--no-${name}` : `--${name}`);
  return names.filter((each) => each.startsWith(typed));
}
