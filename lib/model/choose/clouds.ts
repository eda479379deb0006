// Where Bedrock, Vertex and Foundry are, as each cloud's own tools would find it.
import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { variable } from "../../config/environment.ts";
import { homeDirectory } from "../../config/paths.ts";
import { CLAUDE, type ProviderSettings } from "../../config/providers.ts";
import { MissingSetting } from "../types.ts";

/** The settings that a cloud's variables and files give, each with its source. */
export function cloudConventions(provider: string): [source: string, settings: ProviderSettings][] {
  const from = (key: "region" | "project", ...names: string[]) =>
    names.map((name): [string, ProviderSettings] => [`$${name}`, { [key]: variable(name) }]);
  if (provider === "bedrock") {
    return [...from("region", "AWS_REGION", "AWS_DEFAULT_REGION"), ["the AWS profile", { region: regionOfProfile() }]];
  }
  if (provider !== "vertex") return [];
  return [
    ...from("region", "CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
    ...from("project", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"),
  ];
}

/** What is left to work out once the user's settings are known: the region, the address and the usual model. */
export function cloudDefaults(provider: string, { region, endpoint }: ProviderSettings): ProviderSettings {
  if (provider === "foundry") {
    const resource = variable("ANTHROPIC_FOUNDRY_RESOURCE");
    if (endpoint) return { model: CLAUDE };
    if (resource) return { model: CLAUDE, endpoint: `https://${asLabel(resource)}.services.ai.azure.com/anthropic` };
    const hint = 'set endpoint = "https://RESOURCE.services.ai.azure.com/anthropic" under [providers.foundry]';
    throw new MissingSetting(provider, "endpoint", "foundry has no endpoint", hint);
  }
  if (provider === "vertex") {
    region = asLabel(region ?? "global");
    const host = region === "global"
      ? "aiplatform"
      : region.includes("-")
      ? `${region}-aiplatform`
      : `aiplatform.${region}.rep`;
    return { region, endpoint: `https://${host}.googleapis.com/v1`, model: CLAUDE };
  }
  // The SDK would fall back on a region in the USA, where the user's data may not be allowed.
  region ??= endpoint && (/\.([a-z-]+-\d)\./.exec(endpoint)?.[1] ?? "us-east-1");
  if (!region) {
    const hint = "set region under [providers.bedrock] in config.toml, or export AWS_REGION on your own machine";
    throw new MissingSetting(provider, "region", "bedrock has no region", hint);
  }
  // These inference profiles keep a request within that part of the world.
  const geography = /^(us-gov|us|eu)-/.exec(region)?.[1] ?? "global";
  return {
    region,
    endpoint: `https://bedrock-runtime.${asLabel(region)}.amazonaws.com`,
    model: `${geography}.anthropic.${CLAUDE}`,
  };
}

/** It becomes a part of a host's name. */
function asLabel(name: string): string {
  if (/^[a-z\d-]+$/i.test(name)) return name;
  throw new Failure(`"${name.slice(0, 60)}" is no name of a cloud's region or resource`);
}

function regionOfProfile(): string | undefined {
  const profile = variable("AWS_PROFILE") ?? "default";
  try {
    const sections = Deno.readTextFileSync(variable("AWS_CONFIG_FILE") ?? `${homeDirectory()}/.aws/config`).split(
      /^\s*\[/m,
    );
    const own = sections.find((section) => /^(?:profile\s+)?(.*?)\s*\]/.exec(section)?.[1] === profile);
    return /^\s*region\s*=\s*([\w-]+)/m.exec(own ?? "")?.[1];
  } catch (error) {
    return swallow(error);
  }
}
