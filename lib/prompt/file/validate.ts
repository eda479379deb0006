import { fromJSONSchema } from "zod";
import { Failure, messageOf } from "../../base/failure.ts";
import type { Schema } from "./picoschema.ts";

export function validatorOf(schema: Schema): ReturnType<typeof fromJSONSchema> {
  try {
    return fromJSONSchema(schema as Parameters<typeof fromJSONSchema>[0]);
  } catch (error) {
    throw new Failure(`output.schema cannot be checked: ${messageOf(error)}`);
  }
}

export function validate(schema: Schema, value: unknown): void {
  const [issue] = validatorOf(schema).safeParse(value).error?.issues ?? [];
  if (!issue) return;
  const cause = issue.message.replace(/^Invalid input: /, "").replace(/^./, (letter) => letter.toLowerCase());
  const where = issue.path.length ? ` at ${issue.path.join(".")}` : "";
  throw new Failure(`the model's answer does not fit output.schema${where}: ${cause}`);
}
