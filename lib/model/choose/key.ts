import { unlessAborted } from "../../base/async.ts";
import { Failure } from "../../base/failure.ts";
import { localSh } from "../../base/sh.ts";
import { variableName } from "../../config/environment.ts";
import { KNOWN_PROVIDERS } from "../../config/providers.ts";
import { MissingSetting } from "../types.ts";
import { isAt, isClaudeCloud, type ModelTarget } from "./target.ts";

const COMMAND_SECONDS = 60;

/** Without a key, these clouds' clients find the credentials that the cloud's own command would. */
const CLOUD_LOGINS: Record<string, string> = {
  bedrock: "check that `aws sts get-caller-identity` works on your own machine, and that the account may use the model",
  vertex: "run `gcloud auth application-default login` on your own machine, with an account that may use the model",
};

/** By command. A password manager is asked once, however many calls start together. */
const fetched = new Map<string, Promise<string>>();

/** The target's API key. Only a provider's own service is known to need one. */
export async function keyOf(target: ModelTarget, signal: AbortSignal): Promise<string | undefined> {
  const { api_key, api_key_command: command } = target.settings;
  if (api_key === undefined && command !== undefined && !fetched.has(command)) {
    const key = runKeyCommand(target.provider, command);
    fetched.set(command, key);
    key.catch(() => fetched.delete(command));
  }
  const key = api_key?.trim() ?? (command && await unlessAborted(fetched.get(command)!, signal));
  if (key && !/^[!-~]+$/.test(key)) {
    throw new Failure(`the API key of ${target.provider} holds a space or a character that no key has`, {
      hint: keyHint(target),
    });
  }
  const needsKey = target.provider === "foundry"
    ? isClaudeCloud(target.provider, target.settings.endpoint)
    : target.provider !== "ollama" && isAt(target, target.provider);
  if (!key && needsKey && !target.settings.headers) {
    throw new MissingSetting(target.provider, "api_key", `${target.provider} has no API key`, keyHint(target));
  }
  return key || undefined;
}

/** The key to use after the provider has refused one. Calls that were refused together run the command once. */
export async function renewedKey(
  target: ModelTarget,
  refused: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const command = target.settings.api_key_command ?? "";
  const last = fetched.get(command);
  if (last && await unlessAborted(last, signal) === refused && fetched.get(command) === last) fetched.delete(command);
  return await keyOf(target, signal);
}

export function keyHint({ provider, variant, settings, sources }: ModelTarget): string {
  const source = sources.api_key ?? sources.api_key_command;
  if (source) return `check the key from ${source} on your own machine`;
  if (isClaudeCloud(provider, settings.endpoint) && CLOUD_LOGINS[provider]) return CLOUD_LOGINS[provider];
  if (variant && sources.endpoint?.includes(variant)) return `set api_key under [providers.${provider}.${variant}]`;
  const name = KNOWN_PROVIDERS.get(provider)?.keyVariables[0] ?? variableName(provider, "api_key");
  return `export ${name} on your own machine, or set api_key under [providers.${provider}] in config.toml`;
}

// Neither the command nor its output is quoted: errors are shown on the server.
async function runKeyCommand(provider: string, command: string): Promise<string> {
  const child = localSh(command, {
    stdin: "null",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => late.resolve(undefined), COMMAND_SECONDS * 1000);
  const result = await Promise.race([child.output(), late.promise]).finally(() => clearTimeout(timer));
  if (!result) child.kill();
  // Password stores put further fields on later lines.
  const key = new TextDecoder().decode(result?.stdout).trim().split("\n")[0]!.trim();
  if (result?.success && key) return key;
  const cause = !result
    ? `took over ${COMMAND_SECONDS} s`
    : result.success
    ? "printed nothing"
    : `exited ${result.code}`;
  throw new Failure(`the api_key_command of ${provider} ${cause}`, { hint: "try it in a shell on your own machine" });
}
