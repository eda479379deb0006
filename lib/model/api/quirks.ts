// Which optional fields a model takes is known only from its refusals.
import { nameOf } from "../choose/target.ts";
import type { Exchange } from "./api.ts";
import { isOverflow, ProviderError } from "./errors.ts";

type Body = Record<string, unknown>;

/** An answer is as good without these. */
const DISPENSABLE = ["temperature", "top_p", "stream_options", "response_format"];
const SYNONYMS: Record<string, string> = { max_tokens: "max_completion_tokens", max_completion_tokens: "max_tokens" };

/** The fields that each model has refused. */
const refused = new Map<string, Set<string>>();

/** Sends the body, again without any such field that is refused, and remembers that for later calls. */
export async function withAcceptedFields<T>(
  exchange: Exchange,
  body: Body,
  send: (body: Body) => Promise<T>,
): Promise<T> {
  const { endpoint, model } = exchange.target.settings;
  const fields = new Set(refused.get(`${endpoint} ${model}`));
  while (true) {
    const accepted = Object.fromEntries(
      Object.entries(body).flatMap(([key, value]) =>
        !fields.has(key) ? [[key, value]] : key in SYNONYMS ? [[SYNONYMS[key], value]] : []
      ),
    );
    try {
      const result = await send(accepted);
      // One schema that is refused says nothing of the next.
      fields.delete("response_format");
      if (fields.size) refused.set(`${endpoint} ${model}`, fields);
      return result;
    } catch (error) {
      if (!(error instanceof ProviderError) || ![400, 422].includes(error.httpStatus!) || isOverflow(error)) {
        throw error;
      }
      const field = [...DISPENSABLE, ...Object.keys(SYNONYMS)].find((key) =>
        body[key] !== undefined && !fields.has(key) && error.body.includes(key) &&
        (key === "response_format" ||
          /support|deprecated|unknown|unrecognized|not (allowed|permitted)|both|only/i.test(error.body))
      );
      if (!field) throw error;
      fields.add(field);
      if (field === "temperature" || field === "top_p") {
        await exchange.onNotice(`${nameOf(exchange.target)} takes no ${field}, so it is left out`);
      }
    }
  }
}
