import { FileError, type Place } from "../file/place.ts";
import {
  argumentsOf,
  type Block,
  type Expression,
  hasArguments,
  type HelperNode,
  isCall,
  type Partial,
  type Path,
  placeOf,
  type Program,
  type Template,
  wordOf,
} from "../file/template.ts";
import { has, type Helper, HELPERS, isStdin, isTrue, Marker, property, PURE_HELPERS, textOf } from "./helpers.ts";
import { ACTING_HELPERS, isUntrusted, plain, refuseUntrusted, Untrusted, untrusted } from "./untrusted.ts";

export type Piece = string | Marker;

/** All that a template can reach. */
export interface World {
  readonly helpers: Readonly<Record<string, Helper>>;
  partial(name: string, indent: string): Template | undefined;
  /** The walk cannot go on without a result, so whatever the helpers have queued must start. */
  flush(): void;
  /** The `@` variables. */
  readonly data?: Readonly<Record<string, unknown>>;
}

interface Frame {
  readonly template: Template;
  /** The innermost first. */
  readonly contexts: readonly unknown[];
  readonly data: Readonly<Record<string, unknown>>;
  readonly locals: Readonly<Record<string, unknown>>;
  readonly depth: number;
}

const MOST_PARTIALS_DEEP = 32;

/**
 * Walks the template in order. It waits for a helper only where a branch or an argument needs the result, so helpers
 * that are merely printed are all under way together.
 */
export async function render(template: Template, input: unknown, world: World): Promise<Piece[]> {
  const walk = new Walk(world);
  const data = { ...world.data, root: input };
  await walk.program(template.program, { template, contexts: [input], data, locals: {}, depth: 0 });
  const values = await walk.result(Promise.all(walk.printed)) as unknown[];
  return values.map(plain).map((value) => value instanceof Marker ? value : textOf(value));
}

class Walk {
  readonly printed: unknown[] = [];
  readonly #failed = Promise.withResolvers<never>();

  constructor(private readonly world: World) {
    // `result` reports it, but may not be waiting yet.
    this.#failed.promise.catch(() => {});
  }

  async program(program: Program | undefined, frame: Frame): Promise<void> {
    for (const statement of program?.body ?? []) {
      if (statement.type === "ContentStatement") this.printed.push(statement.value);
      else if (statement.type === "BlockStatement") await this.#block(statement, frame);
      else if (statement.type === "PartialStatement") await this.#partial(statement, frame);
      else if (statement.type === "MustacheStatement") {
        const { started } = await this.#start(statement, frame, false);
        if (started instanceof Promise) started.catch(this.#failed.reject);
        this.printed.push(started);
      }
    }
  }

  /** Gives up as soon as any printed helper has failed. */
  result(started: unknown): unknown {
    if (!(started instanceof Promise)) return started;
    this.world.flush();
    return Promise.race([this.#failed.promise, started]);
  }

  /** The result is boxed, or awaiting this would wait for the helper too. */
  async #start(call: HelperNode, frame: Frame, condition: boolean): Promise<{ started: unknown }> {
    const name = wordOf(call.path);
    // An input named like a helper, such as `tail`, is the input unless it is given arguments.
    if (name === undefined || !HELPERS.has(name) || !hasArguments(call) && isVariable(name, frame)) {
      return { started: await this.#value(call.path, frame, condition) };
    }
    if (name === "not") return { started: !isTrue(plain(await this.#value(call.params[0]!, frame, true))) };
    if (name === "and" || name === "or") {
      for (const each of call.params) {
        const value = plain(await this.#value(each, frame, true));
        if (isTrue(value) === (name === "or")) return { started: name === "or" };
      }
      return { started: name === "and" };
    }
    const args: unknown[] = [];
    for (const each of call.params) args.push(await this.#value(each, frame, condition));
    const options = await this.#options(call, frame, condition);
    const literal = argumentsOf(call).every(({ type }) => type.endsWith("Literal"));
    const helper = PURE_HELPERS[name] ?? this.world.helpers[name]!;
    const place = placeOf(frame.template, call);
    if (name === "prompt") {
      if (isUntrusted(args)) throw refuseUntrusted("a prompt's name", place);
      // The inputs keep their marks inside the nested prompt.
      return { started: untrusted(helper({ args, options, condition, literal, place })) };
    }
    const marked = isUntrusted([args, options]);
    if (marked && ACTING_HELPERS.has(name)) throw refuseUntrusted(name, place);
    const started = helper({ args: plain(args), options: plain(options), condition, literal, place });
    // What is typed in answer to `ask` is the user's own, whoever worded the question.
    const isMarked = name === "screen" || marked && name !== "ask" && !(started instanceof Marker);
    return { started: isMarked ? untrusted(started) : started };
  }

  async #options(
    node: HelperNode | Block | Partial,
    frame: Frame,
    condition: boolean,
  ): Promise<Record<string, unknown>> {
    const entries: [string, unknown][] = [];
    for (const { key, value } of node.hash?.pairs ?? []) {
      entries.push([key, await this.#value(value, frame, condition)]);
    }
    return Object.fromEntries(entries);
  }

  async #value(expression: Expression, frame: Frame, condition: boolean): Promise<unknown> {
    if (isCall(expression)) {
      const value = await this.result((await this.#start(expression, frame, condition)).started);
      if (!(value instanceof Marker)) return value;
      throw new FileError(placeOf(frame.template, expression), `${value.structure.kind} cannot be used as a value`);
    }
    if (expression.type !== "PathExpression") return expression.original;
    const word = wordOf(expression);
    if (!isStdin(word) || isVariable(word!, frame)) return lookUp(expression, frame);
    return this.#value({ type: "SubExpression", path: expression, params: [], loc: expression.loc }, frame, condition);
  }

  async #block(block: Block, frame: Frame): Promise<void> {
    const name = wordOf(block.path);
    const argument = async (index: number) => plain(await this.#value(block.params[index]!, frame, true));
    const branch = (taken: boolean) => this.program(taken ? block.program : block.inverse, frame);
    if (name === "raw") return branch(true);
    if (name === "ifEquals" || name === "unlessEquals") {
      return branch((await argument(0) === await argument(1)) === (name === "ifEquals"));
    }
    if (name === "if" || name === "unless") {
      const value = await argument(0);
      const { includeZero } = await this.#options(block, frame, true);
      return branch((isTrue(value) || value === 0 && includeZero === true) === (name === "if"));
    }

    // `each`, `with`, or Mustache's section over a variable.
    const given = await this.#value(block.params[0] ?? block.path, frame, true);
    const [value, mark] = given instanceof Untrusted ? [given.value, untrusted] : [given, (same: unknown) => same];
    const enter = (context: unknown, key?: unknown, data?: object) => {
      const names = block.program?.blockParams ?? [];
      const locals = { ...frame.locals, ...Object.fromEntries(names.map((each, at) => [each, at ? key : context])) };
      const contexts = [context, ...frame.contexts];
      return this.program(block.program, { ...frame, contexts, locals, data: { ...frame.data, ...data } });
    };
    if (name === "with" || name !== "each" && !Array.isArray(value)) {
      return value === true || !isTrue(value) ? branch(value === true) : enter(given);
    }
    const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(Object(value) === value ? value! : {});
    if (!entries.length) return branch(false);
    for (const [index, [key, item]] of entries.entries()) {
      await enter(mark(item), mark(key), {
        key: mark(key),
        index,
        first: index === 0,
        last: index === entries.length - 1,
      });
    }
  }

  async #partial(node: Partial, frame: Frame): Promise<void> {
    const place = placeOf(frame.template, node);
    const written = isCall(node.name) ? await this.#value(node.name, frame, false) : node.name.original;
    if (isUntrusted(written)) throw refuseUntrusted("a partial's name", place);
    const name = textOf(written);
    const template = this.world.partial(name, node.indent ?? "");
    if (!template) throw missingPartial(place, name);
    if (frame.depth >= MOST_PARTIALS_DEEP) {
      throw new FileError(place, `the partial ${name} includes itself without end`);
    }
    const given = node.params[0] ? await this.#value(node.params[0], frame, false) : frame.contexts[0];
    const context = node.hash ? { ...propertiesOf(given), ...await this.#options(node, frame, false) } : given;
    await this.program(template.program, {
      ...frame,
      template,
      contexts: [context],
      locals: {},
      depth: frame.depth + 1,
    });
  }
}

export function missingPartial(place: Place, name: string): FileError {
  return new FileError(place, `there is no partial named "${name}"`, `its file is _${name}.prompt, beside the prompts`);
}

function isVariable(word: string, { locals, contexts }: Frame): boolean {
  return has(locals, word) || has(contexts[0] instanceof Untrusted ? contexts[0].value : contexts[0], word);
}

function lookUp({ data, depth, parts, original }: Path, frame: Frame): unknown {
  const local = !data && original.startsWith(parts[0]!) && has(frame.locals, parts[0]!);
  return parts.reduce(markedProperty, data ? frame.data : local ? frame.locals : frame.contexts[depth]);
}

function markedProperty(value: unknown, key: string): unknown {
  return value instanceof Untrusted ? untrusted(property(value.value, key)) : property(value, key);
}

function propertiesOf(value: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.keys(plain(value) ?? {}).map((key) => [key, markedProperty(value, key)]));
}
