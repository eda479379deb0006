// A provider's JSON is checked before it is read, so that a TypeError while reading it is a bug of ours.

/** A type, a list of one shape, an object's fields, or a test. Any field may be absent or null. */
export type JsonShape =
  | "string"
  | "number"
  | readonly [JsonShape]
  | { readonly [field: string]: JsonShape }
  | ((value: unknown) => boolean);

export function conforms(value: unknown, shape: JsonShape): boolean {
  if (shape === "string") return typeof value === "string";
  if (shape === "number") return typeof value === "number";
  if (typeof shape === "function") return shape(value);
  if (Array.isArray(shape)) return Array.isArray(value) && value.every((each) => conforms(each, shape[0]));
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(shape).every(([name, inner]) => {
    const field = (value as Record<string, unknown>)[name];
    return field === undefined || field === null || conforms(field, inner);
  });
}
