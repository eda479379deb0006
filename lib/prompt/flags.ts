import type { Field } from "../args/field.ts";
import { isFlag, matchFlag } from "../args/words.ts";
import { usageFailure } from "../base/failure.ts";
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
