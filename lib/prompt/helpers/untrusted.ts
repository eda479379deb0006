// A model's words may be printed and sent on, but never run or opened. They stay marked through every helper and block.
import { FileError, type Place } from "../file/place.ts";

/** The helpers whose arguments name a command, a file, an address or a variable. */
export const ACTING_HELPERS: ReadonlySet<string> = new Set(
  ["exec", "cat", "head", "tail", "digest", "files", "config", "media", "env"],
);

/** A nested prompt's answer, the screen, which shows earlier answers, or a value made from either. */
export class Untrusted {
  readonly #value: unknown;

  constructor(value: unknown) {
    this.#value = plain(value);
  }

  get value(): unknown {
    return this.#value;
  }
}

/** What can only decide a branch needs no mark. */
export function untrusted(value: unknown): unknown {
  if (value instanceof Promise) return value.then(untrusted);
  return value === undefined || value === null || typeof value === "boolean" ? value : new Untrusted(value);
}

export function isUntrusted(value: unknown): boolean {
  return value instanceof Untrusted || isContainer(value) && Object.values(value).some(isUntrusted);
}

/** The value without its marks. */
export function plain<T>(value: T): T {
  if (value instanceof Untrusted) return value.value as T;
  if (!isContainer(value) || !isUntrusted(value)) return value;
  if (Array.isArray(value)) return value.map(plain) as T;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plain(each)])) as T;
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

export function refuseUntrusted(user: string, place: Place): FileError {
  return new FileError(
    place,
    `${user} cannot be given a model's answer or the screen, since that could make it run or read anything`,
    `let the answer choose a branch: {{#if (eq (prompt "name") "yes")}}`,
  );
}
