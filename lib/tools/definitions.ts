import { z } from "zod";
import { Failure } from "../base/failure.ts";
import type { Access, ToolDefinition, ToolName } from "./types.ts";

export const DEFAULT_TIMEOUT_SECONDS = 120;
export const DEFAULT_LIMITS = { read: 2000, ls: 500, grep: 100, find: 1000 };

const sudo = z.boolean().optional().describe("Run as root. The user is always asked first");
const path = z.string().min(1).describe("Absolute, relative to the working directory, or starting with ~");
const where = z.string().optional().describe("The working directory by default");
const count = (what: string) => z.number().int().min(1).max(1e9).optional().describe(what);

const includeIgnored = z.boolean().optional().describe("Also what git ignores");
const hostPath = (what: string) => z.string().min(1).describe(`${what}, as HOST:PATH`);

const SCHEMAS = {
  read: z.strictObject({
    path,
    offset: z.number().int().min(-1e9).max(1e15).optional()
      .describe("The first line, counted from 1. Negative counts from the end: -100 gives the last 100 lines"),
    limit: count(`How many lines, ${DEFAULT_LIMITS.read} by default`),
    sudo,
  }),
  write: z.strictObject({ path, content: z.string().describe("The file's whole content"), sudo }),
  edit: z.strictObject({
    path,
    edits: z.array(z.strictObject({
      oldText: z.string().min(1).describe("Text that occurs exactly once in the file"),
      newText: z.string().describe("What replaces it"),
    })).min(1).describe("Each is matched against the file as it is now, and none may overlap another"),
    sudo,
  }),
  bash: z.strictObject({
    command: z.string().min(1),
    timeout: z.number().positive().max(1e7).optional()
      .describe(`Seconds until the command is killed: ${DEFAULT_TIMEOUT_SECONDS} by default, none in the background`),
    background: z.boolean().optional().describe("Detach it and return at once, with an id for the jobs tool"),
    sudo,
  }),
  ls: z.strictObject({ path: where, limit: count(`How many entries, ${DEFAULT_LIMITS.ls} by default`), sudo }),
  grep: z.strictObject({
    pattern: z.string().min(1).describe("An extended regular expression, with \\d, \\s, \\w and \\b. No lookaround"),
    path: where,
    glob: z.string().optional().describe(
      "Only files that match, such as *.conf or src/**/*.{js,ts}. ! excludes: *.js !*.min.js",
    ),
    ignoreCase: z.boolean().optional(),
    literal: z.boolean().optional().describe("The pattern is plain text"),
    context: z.number().int().min(0).max(1000).optional().describe("Lines to show before and after each match"),
    limit: count(`How many matches, ${DEFAULT_LIMITS.grep} by default`),
    includeIgnored,
    sudo,
  }),
  find: z.strictObject({
    pattern: z.string().min(1).describe(
      "A glob. Without a slash it is matched against names: *.log, src/**/*.{js,ts}. ! excludes: *.js !dist",
    ),
    path: where,
    limit: count(`How many results, ${DEFAULT_LIMITS.find} by default`),
    includeIgnored,
    sudo,
  }),
  jobs: z.strictObject({
    action: z.enum(["list", "wait", "stop"]).optional().describe("list by default"),
    id: z.string().regex(/^[0-9a-f]{8}$/, "a job's id has eight hexadecimal digits").optional(),
    timeout: z.number().min(0).max(86_400).optional()
      .describe(`Seconds to wait: ${DEFAULT_TIMEOUT_SECONDS} by default, 0 only to look. The job runs on after them`),
    sudo,
  }),
  copy: z.strictObject({ from: hostPath("A file"), to: hostPath("A file or a directory") }),
};

export type ToolArguments<Name extends ToolName> = z.infer<(typeof SCHEMAS)[Name]>;

const SKIPS = "Hidden files count. What git ignores, .git, node_modules and linked directories are skipped.";

export const TOOLS: readonly ToolDefinition[] = [
  define(
    "read",
    "read",
    "Read a text file of any size, or an image (png, jpg, gif, webp). A long file is cut: page on with offset.",
  ),
  define("write", "write", "Create or replace a file. Parent directories are made; owner, mode and links are kept."),
  define("edit", "write", "Replace exact text in a file. Line ends, encoding and all other bytes are kept."),
  define(
    "bash",
    "run",
    "Run a shell command. Gives stdout and stderr, the exit status and the duration. The working directory and " +
      "exports persist. There is no terminal and no stdin. For root, set sudo instead of typing it. Ordinary commands " +
      "that only look need no approval if they are plain: joined by | ; && with no $(…), loop or redirection to a file.",
  ),
  define("ls", "read", "List a directory, hidden files included. Directories end in / and links in @."),
  define("grep", "read", `Search a file, or the text files below a directory, giving path:line: text. ${SKIPS}`),
  define("find", "read", `Find files and directories by glob. ${SKIPS}`),
  define("jobs", "run", "List background jobs, wait for one and get its output, or stop one."),
];

/** It takes two hosts, so it is offered only where there can be several. */
export const COPY_TOOL = define("copy", "write", "Copy a file of any size and content, between hosts or on one.");

function define(name: ToolName, access: Access, description: string): ToolDefinition {
  const { $schema: _, ...parameters } = z.toJSONSchema(SCHEMAS[name]);
  return { name, access, description, parameters };
}

export function definitionOf(name: string): ToolDefinition {
  const definition = TOOLS.find((tool) => tool.name === name);
  if (definition) return definition;
  throw new Failure(`there is no tool named ${name}`, {
    hint: `the tools are ${TOOLS.map((tool) => tool.name).join(", ")}`,
  });
}

export function checkArguments<Name extends ToolName>(name: Name, args: unknown): ToolArguments<Name> {
  // Many models fill in every optional parameter, with null.
  const given = args && typeof args === "object" && !Array.isArray(args)
    ? Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null))
    : args ?? {};
  const { data, error } = SCHEMAS[name].safeParse(given);
  if (!error) return data as ToolArguments<Name>;
  const faults = error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new Failure(`wrong arguments for ${name}: ${faults.join("; ")}`, {
    hint: `it takes ${Object.keys(SCHEMAS[name].shape).join(", ")}`,
  });
}
