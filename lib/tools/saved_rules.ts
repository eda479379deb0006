// The allow rules that the user saved at a question. They have a file of their own, since an [[ssh]] entry made for
// them would hide the `allow` of a broader entry, and would name the host to MCP clients.
import { parse, stringify, TomlError } from "smol-toml";
import { Failure } from "../base/failure.ts";
import { readConfigText } from "../config/config.ts";
import { configDirectory, makePrivateDirectory } from "../config/paths.ts";
import { LOCAL } from "../policy/identity.ts";
import { type Scope } from "../policy/scope.ts";
import { allowsPipeline, plainPipeline } from "./approval/allow.ts";
import type { Question } from "./approval/approval.ts";

const HEADING = "# Commands that run unasked on each host, as `allow` in config.toml. Remove one to be asked again.\n";

export function savedRulesFile(): string {
  return `${configDirectory()}/saved_rules.toml`;
}

/** Adds the host's saved rules to its `allow`. */
export function applySavedRules({ settings, hostName }: Scope): void {
  settings.allow = [...new Set([...settings.allow, ...readRules().get(hostName) ?? []])];
}

/**
 * The rule for this command and no other, where one may be saved. A pipeline has none, since each part would be allowed
 * by itself. Nor does a question that a server put, which must not change a setting.
 */
export function ruleFor({ trusted, hostName }: Scope, { call, always, cautions }: Question): string | undefined {
  if (!trusted || hostName === LOCAL || !always || cautions.length > 0 || call.command === undefined) return undefined;
  const parts = plainPipeline(call.command);
  if (parts?.length !== 1 || /[*?]/.test(call.command)) return undefined;
  const rule = call.command.trim();
  return allowsPipeline([rule], parts) ? rule : undefined;
}

export function saveRule(scope: Scope, rule: string): void {
  const rules = readRules();
  rules.set(scope.hostName, [...new Set([...rules.get(scope.hostName) ?? [], rule])]);
  makePrivateDirectory(configDirectory());
  // In place, since the file may be a link into the user's dotfiles.
  Deno.writeTextFileSync(savedRulesFile(), `${HEADING}${stringify(Object.fromEntries(rules)).trimEnd()}\n`, {
    mode: 0o600,
  });
  applySavedRules(scope);
}

function readRules(): Map<string, string[]> {
  const file = savedRulesFile();
  const hint = 'each line has the form "HOST" = ["COMMAND", "COMMAND"]';
  let entries: [string, unknown][];
  try {
    entries = Object.entries(parse(readConfigText(file)?.replace(/\r\n?/g, "\n") ?? ""));
  } catch (error) {
    throw error instanceof TomlError ? new Failure(`${file}:${error.line}: invalid TOML`, { hint }) : error;
  }
  const wrong = entries.find(([, rules]) => !Array.isArray(rules) || rules.some((rule) => typeof rule !== "string"));
  if (wrong) throw new Failure(`${file}: ${wrong[0]} must be a list of commands`, { hint });
  return new Map(entries as [string, string[]][]);
}
