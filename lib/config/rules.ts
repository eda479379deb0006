// The vocabulary in which config.toml's shape is written. A schema library would slow every login.
import { nearest } from "../base/nearest.ts";
import type { KeyPath } from "./line_of.ts";

/** Returns the value that the program uses, or throws a Mistake. */
export type Rule<T> = (value: unknown, path: KeyPath) => T;
export type Rules<T> = { [Key in keyof T]-?: Rule<Exclude<T[Key], undefined>> };

/** Never quotes the value, which may be a key. */
export class Mistake extends Error {
  constructor(readonly path: KeyPath, message: string, readonly hint?: string) {
    super(message);
  }
}

export function nameOf(path: KeyPath): string {
  return path.filter((key) => typeof key === "string").join(".");
}

export function rule<T>(expected: string, test: (value: unknown) => boolean): Rule<T> {
  return (value, path) => {
    if (test(value)) return value as T;
    const isQuoted = typeof value === "string" && value.trim() !== "" && test(Number(value));
    throw new Mistake(path, `${nameOf(path)} must be ${expected}${isQuoted ? ", without quotes" : ""}`);
  };
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

export const text = rule<string>("a string", (value) => typeof value === "string");
export const word = rule<string>("a string that is not empty", (value) => typeof value === "string" && !!value.trim());
export const flag = rule<boolean>("true or false, without quotes", (value) => typeof value === "boolean");
export const amount = rule<number>("a number, 0 or more", (value) => Number.isFinite(value) && Number(value) >= 0);
export const anyTable = rule<Record<string, unknown>>("a table", isTable);

export function integer(least: number): Rule<number> {
  return rule(`a whole number, ${least} or more`, (value) => Number.isSafeInteger(value) && Number(value) >= least);
}

export function oneOf<T extends string>(choices: readonly T[]): Rule<T> {
  return rule(`one of ${choices.join(", ")}`, (value) => choices.includes(value as T));
}

export function list<T>(item: Rule<T>, expected = `a list, such as ["a", "b"]`): Rule<T[]> {
  const array = rule<unknown[]>(expected, Array.isArray);
  return (value, path) => array(value, path).map((each, index) => item(each, [...path, index]));
}

/** A table with keys of the user's choosing. */
export function mapOf<T>(item: Rule<T>): Rule<Map<string, T>> {
  return (value, path) =>
    new Map(Object.entries(anyTable(value, path)).map(([key, each]) => [key, item(each, [...path, key])]));
}

/** A table with known keys, all optional. */
export function table<T>(rules: Rules<T>): Rule<Partial<T>> {
  return (value, path) => {
    const entries = Object.entries(anyTable(value, path)).map(([key, each]) => {
      const here = [...path, key];
      if (Object.hasOwn(rules, key)) return [key, rules[key as keyof T](each, here)];
      const place = path.length ? ` in ${nameOf(path)}` : "";
      throw new Mistake(here, `unknown key "${key}"${place}; the nearest is "${nearest(key, Object.keys(rules))}"`);
    });
    return Object.fromEntries(entries);
  };
}

/** A table with known keys, and with further tables in it under names of the user's choosing. */
export function tableWith<T, Child>(rules: Rules<T>, child: Rule<Child>): Rule<[Partial<T>, Map<string, Child>]> {
  return (value, path) => {
    const entries = Object.entries(anyTable(value, path));
    const isChild = ([key, each]: [string, unknown]) => isTable(each) && !Object.hasOwn(rules, key);
    return [
      table(rules)(Object.fromEntries(entries.filter((entry) => !isChild(entry))), path),
      mapOf(child)(Object.fromEntries(entries.filter(isChild)), path),
    ];
  };
}
