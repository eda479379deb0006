// What can be told of a template without running it.
import { nearest } from "../../base/nearest.ts";
import { BLOCKS, HELPERS, isStdin, roleOf, type Signature } from "../helpers/helpers.ts";
import { ACTING_HELPERS, refuseUntrusted } from "../helpers/untrusted.ts";
import { FileError, type Place } from "./place.ts";
import {
  argumentsOf,
  type Block,
  type Expression,
  hasArguments,
  type HelperNode,
  isCall,
  nodesOf,
  placeOf,
  type Program,
  type Template,
  wordOf,
} from "./template.ts";

/** Fails at an unknown helper or wrong arguments in any branch, so that no command runs before the fault shows. */
export function checkHelpers(template: Template, inputs?: readonly string[]): void {
  for (const node of nodesOf(template.program)) {
    const place = placeOf(template, node);
    if (node.type === "PartialBlockStatement" || node.type === "DecoratorBlock") {
      throw new FileError(place, "inline partials and partial blocks are not supported", "use a _partial.prompt file");
    }
    if (!("path" in node)) continue;
    const isBlock = node.type === "BlockStatement";
    const name = wordOf(node.path) ?? (isCall(node.path) ? "(…)" : String(node.path.original));
    const signature = (isBlock ? BLOCKS : HELPERS).get(name);
    // A partial's variables are not known until it is used.
    if (!hasArguments(node) && (!signature || !isBlock && (inputs?.includes(name) ?? true))) continue;
    if (!signature) throw unknownHelper(place, name, isBlock);
    checkArguments(node, name, signature, place);
  }
}

function unknownHelper(place: Place, name: string, isBlock: boolean): FileError {
  const hint = BLOCKS.has(name)
    ? `write {{#${name} …}}…{{/${name}}}`
    : HELPERS.has(name)
    ? `write {{#if (${name} …)}}`
    : `did you mean ${nearest(name, [...(isBlock ? BLOCKS : HELPERS).keys()])}?`;
  return new FileError(place, `unknown ${isBlock ? "block" : "helper"} "${name}"`, hint);
}

function checkArguments(
  node: HelperNode | Block,
  name: string,
  { usage, least, most, options }: Signature,
  place: Place,
) {
  const hint = `write {{${node.type === "BlockStatement" ? "#" : ""}${`${name} ${usage}`.trim()}}}`;
  if (node.params.length < least) throw new FileError(place, `too few arguments for ${name}`, hint);
  if (node.params.length > most) throw new FileError(place, `too many arguments for ${name}`, hint);
  const unknown = options && node.hash?.pairs.find(({ key }) => !options.includes(key));
  if (unknown) throw new FileError(place, `${name} has no option "${unknown.key}"`, hint);
  if (name === "role" && node.params[0]?.type === "StringLiteral") roleOf(node.params[0].original, place);
  if (ACTING_HELPERS.has(name) && argumentsOf(node).some(holdsAnswer)) throw refuseUntrusted(name, place);
}

/** The plain cases, which can be refused before a model is paid. The renderer refuses the rest. */
function holdsAnswer(expression: Expression): boolean {
  if (!isCall(expression)) return false;
  const name = wordOf(expression.path);
  return name === "prompt" && hasArguments(expression) || name === "concat" && expression.params.some(holdsAnswer);
}

/** The variables that are read as files. */
export function pathVariables({ program }: Template): Set<string | undefined> {
  const readers = [...nodesOf(program)].filter((node) =>
    "path" in node && /^(cat|head|tail|digest|files|config)$/.test(wordOf(node.path) ?? "")
  );
  return new Set(readers.flatMap(({ params }) => params.map(wordOf)));
}

/** Whether every path through the template reads a piped stdin with a plain `stdin`, which takes it whole. */
export function readsStdin(program: Program | undefined): boolean {
  return (program?.body ?? []).some((statement) => {
    if (statement.type === "MustacheStatement") return needsStdin(statement);
    if (statement.type !== "BlockStatement") return false;
    return statement.params.some(needsStdin) || readsStdin(statement.program) && readsStdin(statement.inverse);
  });
}

function needsStdin(expression: Expression): boolean {
  if (!isCall(expression)) return isStdin(wordOf(expression));
  const name = wordOf(expression.path);
  const evaluated = argumentsOf(expression).slice(0, name === "and" || name === "or" ? 1 : undefined);
  return isStdin(name) && !expression.hash || evaluated.some(needsStdin);
}

/** A call as the file has it, with what is only known at run time in angle brackets. */
export interface HelperUse {
  readonly place: Place;
  /** A helper, or `>` for a partial. */
  readonly helper: string;
  readonly words: readonly string[];
  /** The first argument, if it is written out. */
  readonly target?: string;
  readonly options: readonly string[];
}

export function* usesOf(template: Template): Generator<HelperUse> {
  for (const node of nodesOf(template.program)) {
    const place = placeOf(template, node);
    const options = node.hash?.pairs.map(({ key }) => key) ?? [];
    if ("name" in node) {
      yield { place, helper: ">", words: [], target: isCall(node.name) ? undefined : `${node.name.original}`, options };
      continue;
    }
    const helper = wordOf(node.path) ?? "";
    if (!HELPERS.has(helper) || !hasArguments(node) && helper !== "screen") continue;
    const target = node.params[0]?.type === "StringLiteral" ? String(node.params[0].original) : undefined;
    yield { place, helper, words: (helper === "media" ? argumentsOf(node) : node.params).map(sketch), target, options };
  }
}

function sketch(expression: Expression): string {
  if (expression.type === "PathExpression") return `<${expression.original}>`;
  if (!isCall(expression)) return String(expression.original);
  const name = wordOf(expression.path);
  return name === "concat" ? expression.params.map(sketch).join("") : `<${name}>`;
}

/** Variables that no input declares. Inside `each` and `with` they may be an item's own, so those are not entered. */
export function* undeclared(
  template: Template,
  inputs: readonly string[],
  program: Program | undefined = template.program,
): Generator<{ name: string; place: Place }> {
  function* within(expression: Expression): Generator<{ name: string; place: Place }> {
    if (isCall(expression)) {
      if (!HELPERS.has(wordOf(expression.path) ?? "")) yield* within(expression.path);
      for (const each of argumentsOf(expression)) yield* within(each);
    } else if (expression.type === "PathExpression" && !expression.data) {
      const [name] = expression.parts;
      if (name && !isStdin(name) && !inputs.includes(name)) yield { name, place: placeOf(template, expression) };
    }
  }
  for (const statement of program.body) {
    if (statement.type === "MustacheStatement") yield* within(statement);
    if (statement.type !== "BlockStatement") continue;
    for (const each of argumentsOf(statement)) yield* within(each);
    const keepsContext = /^(if|unless)/.test(wordOf(statement.path) ?? "");
    if (keepsContext && statement.program) yield* undeclared(template, inputs, statement.program);
    if (statement.inverse) yield* undeclared(template, inputs, statement.inverse);
  }
}
