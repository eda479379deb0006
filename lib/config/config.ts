import { parse, stringify, TomlError } from "smol-toml";
import { Failure, messageOf } from "../base/failure.ts";
import type { HostSettings } from "./hosts.ts";
import { lineOf } from "./line_of.ts";
import { configFile } from "./paths.ts";
import type { CallSettings, ProviderSettings } from "./providers.ts";
import { isTable, Mistake } from "./rules.ts";
import { toConfig } from "./schema.ts";

export interface Config {
  /** `prompt_dirs`, as absolute paths. */
  readonly promptDirectories: readonly string[];
  /** `default` in `[providers]`. */
  readonly defaultModel: string | undefined;
  /** The rest of `[providers]`. */
  readonly defaults: CallSettings & { model?: string };
  readonly providers: ReadonlyMap<string, Provider>;
  readonly groups: ReadonlyMap<string, readonly GroupMember[]>;
  readonly ssh: readonly SshEntry[];
  readonly privacy: { readonly mask: boolean; readonly patterns: readonly string[]; readonly history: boolean };
  /** promptcmd's defaults for creating and importing prompts. */
  readonly create: { readonly no_enable?: boolean; readonly force?: boolean };
  readonly import: { readonly enable?: boolean; readonly force?: boolean };
}

export interface Provider {
  readonly settings: ProviderSettings;
  readonly variants: ReadonlyMap<string, ProviderSettings>;
}

export interface GroupMember {
  readonly name: string;
  /** 0 is a spare, used only when the others fail. */
  readonly weight: number;
}

export interface SshEntry extends Partial<HostSettings> {
  host?: string;
  user?: string;
}

/** The user's config.toml. No file is an empty config. */
export function loadConfig(file: string = configFile()): Config {
  return parseConfig(readConfigText(file) ?? "", file);
}

/** The file's text, or undefined if there is none. */
export function readConfigText(file: string = configFile()): string | undefined {
  let bytes: Uint8Array;
  try {
    bytes = Deno.readFileSync(file);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw new Failure(`cannot read ${file}: ${messageOf(error)}`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Failure(`${file} is not UTF-8`, { hint: "save it as UTF-8, which TOML requires" });
  }
}

/** What comes along when settings are copied from a web page or a chat. */
const PASTED: readonly [RegExp, string][] = [
  [/[“”‘’]/, "use straight quotes"],
  [/[\u00a0\u2000-\u200b\u202f\ufeff]/, "the line holds a no-break or invisible space: type it again"],
  [/^\s*```/, "remove the Markdown fence"],
];

/** Throws a Failure that starts with `FILE:LINE`. */
export function parseConfig(saved: string, file = "config.toml"): Config {
  const text = saved.replace(/\r\n?/g, "\n");
  try {
    return toConfig(parse(text));
  } catch (error) {
    if (error instanceof Mistake) {
      throw new Failure(`${file}:${lineOf(text, error.path)}: ${error.message}`, { hint: error.hint });
    }
    if (!(error instanceof TomlError)) throw error;
    // The rest of the parser's message quotes the lines around the fault, which may hold a key.
    const cause = error.message.split("\n")[0]!.replace(/^Invalid TOML document: /, "");
    const hint = PASTED.find(([pattern]) => pattern.test(text.split("\n")[error.line - 1] ?? ""))?.[1];
    throw new Failure(`${file}:${error.line}: invalid TOML: ${cause}`, { hint });
  }
}

/** A valid config's settings as TOML, without its comments and with every credential hidden. */
export function withoutCredentials(text: string): string {
  function hide(value: unknown, key: string, isSecret: boolean): unknown {
    if (Array.isArray(value)) return value.map((each) => hide(each, key, isSecret));
    if (isTable(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([name, each]) => [
          name,
          hide(each, name, isSecret || /^(api_key|api_key_command|headers|extra_body|patterns)$/.test(name)),
        ]),
      );
    }
    return isSecret ? "(hidden)" : key === "endpoint" ? String(value).replace(/\?.*/, "?(hidden)") : value;
  }
  return stringify(hide(parse(text.replace(/\r\n?/g, "\n")), "", false));
}
