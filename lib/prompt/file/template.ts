// Only the parser: the rest of Handlebars compiles to JavaScript, and cannot wait for a helper.
import handlebars from "handlebars/dist/cjs/handlebars/compiler/base.js";
import { messageOf } from "../../base/failure.ts";
import { FileError, type Place } from "./place.ts";

export interface Template {
  readonly file: string;
  /** The line of the file at which the template starts. */
  readonly line: number;
  readonly program: Program;
}

interface Located {
  readonly loc: { readonly start: { readonly line: number } };
}

export interface Program {
  readonly body: readonly Statement[];
  readonly blockParams?: readonly string[];
}

export interface Path extends Located {
  readonly type: "PathExpression";
  /** Starts with `@`. */
  readonly data: boolean;
  /** How many `../` it starts with. */
  readonly depth: number;
  readonly parts: readonly string[];
  readonly original: string;
}

export interface Literal extends Located {
  readonly type: "StringLiteral" | "NumberLiteral" | "BooleanLiteral" | "NullLiteral" | "UndefinedLiteral";
  original: string | number | boolean | null | undefined;
}

export interface CallArguments extends Located {
  readonly params: readonly Expression[];
  readonly hash?: { readonly pairs: readonly { readonly key: string; readonly value: Expression }[] };
}

export interface HelperNode extends CallArguments {
  readonly type: "MustacheStatement" | "SubExpression";
  readonly path: Expression;
}

export interface Block extends CallArguments {
  readonly type: "BlockStatement" | "DecoratorBlock";
  readonly path: Expression;
  readonly program?: Program;
  readonly inverse?: Program;
}

export interface Partial extends CallArguments {
  readonly type: "PartialStatement" | "PartialBlockStatement";
  readonly name: Expression;
  readonly indent?: string;
  readonly program?: Program;
}

export type Expression = Path | Literal | HelperNode;
export type Statement =
  | HelperNode
  | Block
  | Partial
  | Located & { readonly type: "ContentStatement"; readonly value: string }
  | Located & { readonly type: "CommentStatement" | "Decorator" };

export function parseTemplate(text: string, { file, line }: Place): Template {
  try {
    const program = handlebars.parse(text);
    for (const node of nodesOf(program)) for (const each of argumentsOf(node)) readEscapes(each, text);
    return { file, line, program };
  } catch (error) {
    const message = messageOf(error);
    const reported = (error as { lineNumber?: number }).lineNumber ?? Number(/on line (\d+)/.exec(message)?.[1] ?? 1);
    const open = /got 'EOF'/.test(message) ? unclosedBlock(text) : undefined;
    if (open) throw new FileError({ file, line: line + open.line - 1 }, `{{#${open.name}}} has no {{/${open.name}}}`);
    throw new FileError(
      { file, line: line + reported - 1 },
      `invalid template: ${syntaxFault(message)}`,
      "to print {{ as it is, write \\{{",
    );
  }
}

/** promptcmd reads a string in double quotes as JSON. One with any other backslash, such as a pattern, is kept. */
function readEscapes(expression: Expression, template: string): void {
  if (expression.type !== "StringLiteral" || !String(expression.original).includes("\\")) return;
  const written = `"${String(expression.original).replaceAll('"', '\\"')}"`;
  // deno-lint-ignore no-control-regex
  const isJson = /^"([^"\\\x00-\x1f]|\\["\\nrt]|\\u[\da-fA-F]{4})*"$/.test(written);
  if (isJson && template.includes(written)) expression.original = JSON.parse(written);
}

function syntaxFault(message: string): string {
  const [first = "", excerpt] = message.split("\n");
  if (excerpt === undefined) {
    return first.replace(/ - \d+:\d+$/, "").replace(/^(\S+) doesn't match (\S+)$/, "{{#$1}} is closed by {{/$2}}");
  }
  if (/got 'OPEN_ENDBLOCK'/.test(message)) return `a block is closed that was never opened, near "${excerpt}"`;
  return `a {{…}} is malformed or not closed, near "${excerpt}"`;
}

// The parser reports the end of the file, which does not help to find the block.
function unclosedBlock(text: string): { name: string; line: number } | undefined {
  const open: RegExpExecArray[] = [];
  for (const match of text.matchAll(/(?<!\\)\{\{~?([#/])\s*([\w-]+)/g)) {
    if (match[1] === "#") open.push(match);
    else open.pop();
  }
  const last = open.at(-1);
  return last && { name: last[2]!, line: text.slice(0, last.index).split("\n").length };
}

export function placeOf({ file, line }: Template, node: Located): Place {
  return { file, line: line + node.loc.start.line - 1 };
}

/** The word, if the expression is a single word that could name a helper. */
export function wordOf(expression: Expression): string | undefined {
  return expression.type === "PathExpression" && expression.parts[0] === expression.original
    ? expression.original
    : undefined;
}

export function isCall(expression: Expression): expression is HelperNode {
  return expression.type === "SubExpression" || expression.type === "MustacheStatement";
}

export function hasArguments(node: CallArguments): boolean {
  return node.params.length > 0 || node.hash !== undefined;
}

export function argumentsOf(node: CallArguments): Expression[] {
  return [...node.params, ...node.hash?.pairs.map(({ value }) => value) ?? []];
}

/** Every call, block and partial in every branch, in the order of the file. */
export function* nodesOf(program: Program | undefined): Generator<HelperNode | Block | Partial> {
  for (const statement of program?.body ?? []) {
    if (!("params" in statement) || statement.type as string === "Decorator") continue;
    yield* withInnerCalls(statement);
    if ("program" in statement) yield* nodesOf(statement.program);
    if ("inverse" in statement) yield* nodesOf(statement.inverse);
  }
}

function* withInnerCalls(node: HelperNode | Block | Partial): Generator<HelperNode | Block | Partial> {
  yield node;
  for (const each of ["name" in node ? node.name : node.path, ...argumentsOf(node)]) {
    if (isCall(each)) yield* withInnerCalls(each);
  }
}
