// The `openai` package's client, for OpenAI and everything compatible with it.
import { OpenAI } from "openai/client";
import { variable } from "../../config/environment.ts";
import { isAt } from "../choose/target.ts";
import type { Endpoint } from "./api.ts";
import { CLIENT_OPTIONS, type Fetch, headersFor } from "./http.ts";
import { withVariable } from "./network.ts";

export function openAiClient(endpoint: Endpoint, fetch: Fetch, baseURL = endpoint.target.settings.endpoint): OpenAI {
  const account = { "openai-organization": variable("OPENAI_ORG_ID"), "openai-project": variable("OPENAI_PROJECT_ID") };
  const headers = headersFor(endpoint, isAt(endpoint.target, "openai") ? account : {});
  // The client would send whatever OPENAI_* holds to any endpoint, so none of its headers leave.
  // It also throws at a custom header that it cannot parse.
  return withVariable("OPENAI_CUSTOM_HEADERS", undefined, () =>
    new OpenAI({
      ...CLIENT_OPTIONS,
      baseURL,
      apiKey: "unused",
      organization: null,
      project: null,
      fetch: (url, init) => fetch(url, { ...init, headers }),
    }));
}
