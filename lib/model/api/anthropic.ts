// Anthropic's clients: for its own service, Amazon Bedrock, Google Vertex AI and Microsoft Foundry.
// Each is loaded only when it is used.
import type { BaseAnthropic, ClientOptions } from "@anthropic-ai/sdk/client";
import { swallow } from "../../base/debug.ts";
import { type Failure, isBug, messageOf } from "../../base/failure.ts";
import { keyHint } from "../choose/key.ts";
import { nameOf } from "../choose/target.ts";
import { MissingSetting } from "../types.ts";
import type { Endpoint } from "./api.ts";
import { ProviderError } from "./errors.ts";
import { CLIENT_OPTIONS, type Fetch, headersFor } from "./http.ts";
import { withVariable } from "./network.ts";

/** The last version that takes `temperature` and `top_p`. The clouds have other names for it. */
const VERSION_WITH_SAMPLING = "2023-06-01";

/** A cloud's client holds the credentials that it has fetched. */
const clients = new Map<string, Promise<BaseAnthropic>>();

/** Sends `body`, or a GET without it. `messages.create` would write its warnings to the console, which is ssh's. */
export async function sendToAnthropic(
  endpoint: Endpoint,
  fetch: Fetch,
  path: string,
  body?: Record<string, unknown>,
): Promise<Response> {
  const { target: { provider, settings }, key } = endpoint;
  const id = JSON.stringify([provider, settings.endpoint, settings.region, settings.project, key]);
  if (!clients.has(id)) clients.set(id, createClient(endpoint));
  const client = await clients.get(id)!;
  const samples = (body?.temperature ?? body?.top_p) !== undefined && !Object.hasOwn(CLOUDS, provider);
  try {
    return await client.request({
      method: body ? "post" : "get",
      path,
      body,
      fetchOptions: { fetch } as never,
      // This runs before Bedrock's client signs the headers, and before Vertex's adds Google's.
      middleware: [(request, next) => {
        const version = samples ? VERSION_WITH_SAMPLING : request.headers.get("anthropic-version")!;
        const keyless = { ...endpoint, key: undefined };
        return next({
          ...request,
          headers: headersFor(keyless, { ...credentialsOf(endpoint, request.headers), "anthropic-version": version }),
        });
      }],
    }).asResponse();
  } catch (error) {
    // Its credentials may be the cause.
    clients.delete(id);
    // What went wrong on the wire has reached `request` already, and it ignores this.
    if (isBug(error) || !/credentials|projectId/i.test(messageOf(error))) throw error;
    throw credentialsError(endpoint, error as Error);
  }
}

function credentialsOf({ target, key }: Endpoint, headers: Headers): Record<string, string | undefined> {
  if (!key) return {};
  const authorization = headers.get("authorization") ?? undefined;
  // Gateways in front of Anthropic read one header or the other.
  const apiKey = Object.hasOwn(CLOUDS, target.provider) ? headers.get("x-api-key") ?? undefined : key;
  return { authorization, "x-api-key": apiKey };
}

type CommonOptions = Pick<ClientOptions, "fetch" | "defaultQuery"> & typeof CLIENT_OPTIONS & { baseURL: string };
type ClientLoader = (endpoint: Endpoint) => Promise<(options: CommonOptions) => BaseAnthropic>;

const CLOUDS: Record<string, ClientLoader> = {
  async bedrock({ target, key }) {
    const { AnthropicBedrock } = await import("@anthropic-ai/bedrock-sdk/client");
    // A null key, unlike none, keeps it from reading one from the environment. It then signs with the AWS credentials.
    const apiKey = key ?? null as never;
    return (options) => new AnthropicBedrock({ ...options, awsRegion: target.settings.region, apiKey });
  },
  async vertex({ target: { settings }, key }) {
    const { AnthropicVertex } = await import("@anthropic-ai/vertex-sdk/client");
    const authClient = key && { getRequestHeaders: () => new Headers({ authorization: `Bearer ${key}` }) };
    const own = { region: settings.region, projectId: settings.project, authClient: authClient as never };
    return (options) => new AnthropicVertex({ ...options, ...own, baseURL: `${options.baseURL}/v1` });
  },
  async foundry({ key = "unused" }) {
    const { AnthropicFoundry } = await import("@anthropic-ai/foundry-sdk/client");
    // A Microsoft Entra token is a JWT.
    const own = key.startsWith("eyJ")
      ? { apiKey: "", azureADTokenProvider: () => Promise.resolve(key) }
      : { apiKey: key };
    return (options) => new AnthropicFoundry({ ...options, ...own, resource: "" });
  },
};

const loadDirect: ClientLoader = async ({ key = "unused" }) => {
  const { BaseAnthropic } = await import("@anthropic-ai/sdk/client");
  return (options) => new BaseAnthropic({ ...options, apiKey: key });
};

async function createClient(endpoint: Endpoint): Promise<BaseAnthropic> {
  const { provider, settings } = endpoint.target;
  const create = await (Object.hasOwn(CLOUDS, provider) ? CLOUDS[provider]! : loadDirect)(endpoint);
  const url = new URL(settings.endpoint);
  // The client would send what this variable holds to any endpoint.
  return withVariable("ANTHROPIC_CUSTOM_HEADERS", undefined, () =>
    create({
      ...CLIENT_OPTIONS,
      baseURL: url.origin + url.pathname.replace(/(\/v1)?\/*$/, ""),
      defaultQuery: Object.fromEntries(url.searchParams),
      fetch: (address, init) => (init as { fetch: Fetch }).fetch(address, init),
    }));
}

// The libraries' own words can quote a credential helper's output, and errors are shown on the server.
function credentialsError({ target }: Endpoint, error: Error): Failure {
  swallow(error.cause ?? error);
  if (/projectId/.test(error.message)) {
    const hint = `set project under [providers.${target.provider}] in config.toml`;
    return new MissingSetting(target.provider, "project", `${nameOf(target)} has no Google Cloud project`, hint);
  }
  const state = /expired|invalid_grant|reauth/i.test(messageOf(error.cause)) ? "have expired" : "could not be had";
  const cloud = target.provider === "bedrock" ? "AWS" : "Google";
  return new ProviderError(`the ${cloud} credentials for ${nameOf(target)} ${state}`, {
    hint: keyHint(target),
    unspent: true,
    unavailable: true,
  });
}
