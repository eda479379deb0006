import type { Field } from "../../args/field.ts";
import { usageFailure } from "../../base/failure.ts";
import { AGENT_MODES, type AgentMode } from "../../config/hosts.ts";
import { Refusal, type Scope } from "../../policy/scope.ts";

export type Mode = Exclude<AgentMode, "off">;

export const MODE_FLAG: Field = {
  name: "mode",
  type: "string",
  choices: ["read-only", "ask", "auto"],
  description: "What runs unasked; never more than the host's `agent` setting allows",
};

/** The mode in force on a host. A flag can always lower it, and raise it only where the host sets none. */
export function modeFor(
  { settings, hostName, trusted }: Pick<Scope, "settings" | "hostName" | "trusted">,
  flag?: Mode,
): Mode {
  if (settings.agent === "off") {
    throw new Refusal(`the agent is turned off for ${hostName}`, { hint: "see `agent` under [[ssh]] in config.toml" });
  }
  const usual = settings.agent ?? "ask";
  // A flag that was typed on a server may have been typed by the server.
  const highest = settings.agent ?? (trusted ? "auto" : "ask");
  if (!flag) return usual;
  return AGENT_MODES.indexOf(flag) > AGENT_MODES.indexOf(highest) ? highest : flag;
}

/** Says so if the flag asked for more than it got. */
export function loweredNotice(
  { scope, mode }: { scope: Scope; mode: Mode },
  flag: Mode | undefined,
): string | undefined {
  if (!flag || flag === mode) return undefined;
  return `the mode on ${scope.hostName} stays ${mode}: only \`agent\` under [[ssh]] in config.toml can raise it to ${flag}`;
}

/** For `/mode`, which has the same ceiling as the flag. */
export function setMode(place: { readonly scope: Scope; mode: Mode }, typed: string): void {
  const wanted = MODE_FLAG.choices!.find((mode) => mode === typed.toLowerCase()) as Mode | undefined;
  if (!wanted) throw usageFailure(`the mode must be one of ${MODE_FLAG.choices!.join(", ")}`);
  if (modeFor(place.scope, wanted) !== wanted) throw new Refusal(loweredNotice(place, wanted)!);
  place.mode = wanted;
}
