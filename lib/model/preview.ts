import { swallow } from "../base/debug.ts";
import { formatBytes, formatCount, plural } from "../base/units.ts";
import type { Run } from "../policy/run.ts";
import type { WireMessage } from "./api/api.ts";
import { endpointOf } from "./attempt.ts";
import { LAST_RESORT } from "./choose/choose.ts";
import { inTurn } from "./choose/group.ts";
import { shownSettings } from "./choose/shown.ts";
import { nameOf } from "./choose/target.ts";
import { prepare } from "./outgoing.ts";
import { sizeOf } from "./size.ts";
import type { ModelRequest } from "./types.ts";

/** The text of `--dry`: the model, its settings, the size, and the messages exactly as they would leave. */
export async function previewCall(run: Run, request: ModelRequest): Promise<string> {
  const { route, to } = await prepare(run, request);
  run.detail = "--dry: nothing was sent";
  const [member, ...spares] = inTurn(route);
  const named = member!.settings.model ? member! : await endpointOf(route, member!, request.signal).then(
    ({ target }) => target,
    (error) => swallow(error) ?? member!,
  );
  const messages = to(named);
  const { bytes, tokens } = sizeOf(messages);
  const model = named.settings.model ? nameOf(named) : route.source === LAST_RESORT ? "none is set up" : named.provider;
  // Where the keys are and what the headers are called is no business of a server's.
  const settings = shownSettings(named).filter(({ key }) =>
    !/^(model|system|api_key|project|headers|extra_body)/.test(key)
  );
  const lines = [
    `model: ${model}`,
    ...spares.length ? [`fails over to: ${spares.map(nameOf).join(", ")}`] : [],
    ...settings.map(({ key, value }) => `${key}: ${value}`),
    `size: ${formatBytes(bytes)}, about ${formatCount(tokens)} tokens`,
    `masked: ${run.scope.config.privacy.mask ? plural(run.masked, "secret") : "nothing, since [privacy] turns it off"}`,
  ];
  return `${lines.join("\n")}\n${messages.map(shown).join("")}`;
}

function shown({ role, parts }: WireMessage): string {
  const text = parts.map((part) => {
    if (part.type === "text") return part.text;
    const type = /^data:([^;,]*)/.exec(part.url)?.[1];
    return `[image: ${type === undefined ? part.url : `${type}, ${formatBytes(part.url.length)} as text`}]`;
  }).join("");
  return `\n--- ${role} ---\n${text}${text.endsWith("\n") ? "" : "\n"}`;
}
