// What a helper is, and the helpers that need nothing outside the template.
import { FileError, type Place } from "../file/place.ts";

export interface HelperCall {
  readonly args: readonly unknown[];
  readonly options: Readonly<Record<string, unknown>>;
  /** The result only decides a branch. */
  readonly condition: boolean;
  /** Every argument was written out in the template. */
  readonly literal: boolean;
  readonly place: Place;
}

export type Helper = (call: HelperCall) => unknown;

export type Structure =
  | { kind: "role"; role: "system" | "user" | "model" }
  | { kind: "history" }
  | { kind: "section"; name: string }
  | { kind: "media"; url: string; contentType?: string };

/** Structure travels beside the text and never inside it, so no input can forge a role or an image. */
export class Marker {
  constructor(readonly structure: Structure) {}
}

export interface Signature {
  readonly usage: string;
  readonly least: number;
  readonly most: number;
  /** Undefined allows any. */
  readonly options?: readonly string[];
}

function takes(usage: string, least: number, most = least, ...options: string[]): Signature {
  return { usage, least, most, options };
}

export const HELPERS: ReadonlyMap<string, Signature> = new Map([
  ["stdin", takes("condense=true strict=true", 0, Infinity, "condense", "strict", "beside")],
  ["STDIN", takes("", 0, Infinity)],
  ["cat", takes("PATH", 1)],
  ["files", takes("PATH… condense=true", 1, Infinity, "condense")],
  ["head", takes("PATH lines=N", 1, 1, "lines")],
  ["tail", takes("PATH lines=N", 1, 1, "lines")],
  ["exec", takes("COMMAND ARGUMENT… check=false", 1, Infinity, "check")],
  ["env", takes("NAME DEFAULT", 1, 2)],
  ["ask", takes("QUESTION", 1)],
  [
    "digest",
    takes(
      "PATH… tail=N grep=PATTERN since=TIME until=TIME budget=BYTES",
      0,
      Infinity,
      "tail",
      "grep",
      "since",
      "until",
      "budget",
    ),
  ],
  ["screen", takes("lines=N", 0, 0, "lines")],
  ["config", takes("PATH… numbered=true includes=false", 0, Infinity, "numbered", "includes")],
  ["check", takes("", 0)],
  ["machine", takes("", 0)],
  ["notes", takes("", 0)],
  ["media", takes("url=PATH contentType=TYPE", 0, 1, "url", "path", "contentType")],
  ["prompt", { usage: "NAME key=value…", least: 1, most: 1 }],
  ["role", takes(`"system"`, 1)],
  ["history", takes("", 0)],
  ["section", takes("NAME", 1)],
  ["json", takes("VALUE indent=N", 1, 1, "indent")],
  ["concat", takes("VALUE…", 0, Infinity)],
  ["lookup", takes("VALUE KEY", 2)],
  ["len", takes("VALUE", 1)],
  ["not", takes("VALUE", 1)],
  ...["and", "or"].map((name) => [name, takes("A B…", 1, Infinity)] as const),
  ...["eq", "ne", "gt", "gte", "lt", "lte"].map((name) => [name, takes("A B", 2)] as const),
]);

export const BLOCKS: ReadonlyMap<string, Signature> = new Map([
  ["if", takes("CONDITION", 1, 1, "includeZero")],
  ["unless", takes("CONDITION", 1, 1, "includeZero")],
  ["ifEquals", takes("A B", 2)],
  ["unlessEquals", takes("A B", 2)],
  ["each", takes("LIST", 1)],
  ["with", takes("VALUE", 1)],
  ["raw", takes("", 0)],
]);

export function isStdin(word: string | undefined): boolean {
  return word === "stdin" || word === "STDIN";
}

export function isTrue(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

export function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** The paths among a helper's arguments, each of which may be a list. */
export function pathsOf(args: readonly unknown[]): string[] {
  return [...new Set(args.flat().map(textOf).filter(Boolean))];
}

export function isOn(option: unknown): boolean {
  return option === true || option === "true";
}

/** Never anything inherited, such as `constructor`. */
export function property(value: unknown, key: string): unknown {
  return has(value, key) ? (value as Record<string, unknown>)[key] : undefined;
}

export function has(value: unknown, key: string): boolean {
  return value !== undefined && value !== null && Object.hasOwn(value, key);
}

/** Files written for promptcmd test a boolean flag with `(eq flag "true")`. */
function isEqual([a, b]: readonly unknown[]): boolean {
  return typeof a === "boolean" || typeof b === "boolean" ? String(a) === String(b) : a === b;
}

/** A command's output is text, so two numbers compare as numbers however they are held. */
function compare([a, b]: readonly unknown[]): number {
  const difference = Number(a) - Number(b);
  if (!Number.isNaN(difference) || typeof a !== "string" || typeof b !== "string") return difference;
  return a < b ? -1 : a > b ? 1 : 0;
}

export function roleOf(value: unknown, place: Place): Marker {
  const role = textOf(value).toLowerCase().replace(/^assistant$/, "model");
  if (role === "system" || role === "user" || role === "model") return new Marker({ kind: "role", role });
  throw new FileError(place, `unknown role "${role.slice(0, 40)}"`, "the roles are system, user and model");
}

export const PURE_HELPERS: Readonly<Record<string, Helper>> = {
  role: ({ args, place }) => roleOf(args[0], place),
  history: () => new Marker({ kind: "history" }),
  section: ({ args }) => new Marker({ kind: "section", name: textOf(args[0]) }),
  json: ({ args, options }) => JSON.stringify(args[0], null, Number(options.indent ?? 0)),
  concat: ({ args }) => args.map(textOf).join(""),
  lookup: ({ args }) => property(args[0], textOf(args[1])),
  len: ({ args: [value] }) => typeof value === "string" ? value.length : Object.keys(value ?? []).length,
  eq: ({ args }) => isEqual(args),
  ne: ({ args }) => !isEqual(args),
  gt: ({ args }) => compare(args) > 0,
  gte: ({ args }) => compare(args) >= 0,
  lt: ({ args }) => compare(args) < 0,
  lte: ({ args }) => compare(args) <= 0,
};
