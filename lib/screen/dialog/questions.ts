// Turns the dialog's lines into runs of prompts, so that the host's pin, limits and list of prompts apply as to any other.
import { drain } from "../../base/async.ts";
import type { Caller, StdinOptions } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { localSh } from "../../base/sh.ts";
import type { Host } from "../../host/host.ts";
import { describeModel } from "../../model/describe.ts";
import { allowsPrompt, type Scope } from "../../policy/scope.ts";
import { checkAllowed, choiceOf } from "../../prompt/compose.ts";
import { usesOf } from "../../prompt/file/inspect.ts";
import { tryPrompt } from "../../prompt/file/library.ts";
import { isPromptName, promptNames } from "../../prompt/file/names.ts";
import { parseInvocation } from "../../prompt/invocation.ts";
import { listPrompts } from "../../prompt/list.ts";
import { runInvocation, runPrompt } from "../../prompt/run.ts";
import { notice } from "../../terminal/report.ts";

export interface QuestionContext {
  readonly scope: Scope;
  /** The conversation's name, which no server knows. */
  readonly pane: string;
  /** The screen as it was when the dialog opened. Undefined if it is not kept, or empty. */
  readonly readScreen: ((lines?: number) => Promise<string>) | undefined;
}

export interface DialogTurn extends Pick<Caller, "signal" | "print" | "printError" | "onAnswer" | "terminal"> {
  /** Whether a question has been answered in this dialog. */
  readonly followsUp: boolean;
}

const UNAVAILABLE = "the dialog runs no command and reads no file";
/** `/var is full` is a question. */
const TOP_DIRECTORY = /^(bin|boot|data|dev|etc|home|lib|media|mnt|opt|proc|root|run|sbin|srv|sys|tmp|usr|var)$/;

export class Questions {
  /** The prompt that answers a question, and the flags that give it the screen. */
  readonly #prompt: readonly [string, ...string[]];
  readonly #host: Host;

  constructor(private readonly context: QuestionContext) {
    const { scope, readScreen } = context;
    const hasWhy = allowsPrompt(scope, "why") || !allowsPrompt(scope, "ask");
    this.#prompt = !readScreen ? ["ask"] : hasWhy ? ["why"] : ["ask", "--screen"];
    // What is on the screen may be another account's, or another machine's.
    const run = () => Promise.resolve({ status: 127, errors: UNAVAILABLE });
    this.#host = { name: scope.hostName, ownsTerminal: false, unavailable: UNAVAILABLE, run };
  }

  /** The model that a question would go to. Throws why there is none. */
  async model(): Promise<string> {
    const { scope } = this.context;
    const [name] = this.#prompt;
    checkAllowed(scope, name);
    const prompt = tryPrompt(name);
    return await describeModel(scope, prompt && choiceOf(prompt, {}));
  }

  /** Prints the request that `line` would make, and sends nothing. */
  preview(line: string, turn: DialogTurn): Promise<void> {
    const [name, ...flags] = this.#prompt;
    const args = [...flags, "--dry", "--", ...line || name === "ask" ? [line || "…"] : []];
    return runPrompt(name, this.#caller(args, turn), this.#host, this.context.scope);
  }

  async ask(line: string, turn: DialogTurn): Promise<void> {
    const { scope, readScreen } = this.context;
    const [, named, rest = ""] = /^\/([\w.-]*)(?:\s+(.*))?$/s.exec(line) ?? [];
    const isKnown = named !== undefined && isPromptName(named) && promptNames().includes(named);
    if (named !== undefined && !isKnown && /^(|help|list)$/.test(named) && !rest) {
      return turn.print(listPrompts(scope, turn.terminal));
    }
    if (isKnown || (named && !TOP_DIRECTORY.test(named))) return this.#run(named, splitWords(rest), turn, true);

    const [name, ...flags] = this.#prompt;
    if (!line && !readScreen) throw new Failure("there is no screen to ask about", { hint: "type a question" });
    const question = line || (name === "ask" ? "What just happened, and what should I do next?" : "");
    const args = [...turn.followsUp ? ["-c"] : flags, "--", ...question ? [question] : []];
    return await this.#run(name, args, turn, false, turn.followsUp ? line : undefined);
  }

  /** A `followUp` is sent by itself: the conversation has the screen and the instructions already. */
  async #run(name: string, args: string[], turn: DialogTurn, piped: boolean, followUp?: string): Promise<void> {
    const { scope } = this.context;
    const caller = this.#caller(args, turn, piped);
    const prompt = allowsPrompt(scope, name) ? tryPrompt(name) : undefined;
    // No word is a file's name here, so none is looked up.
    const invocation = prompt && parseInvocation(prompt, args, false, () => undefined);
    // This words the refusal, the error or the help.
    if (!invocation) return runPrompt(name, caller, this.#host, scope);
    if (usesOf(prompt.template).some(({ helper }) => helper === "exec")) {
      await turn.printError(notice(`${UNAVAILABLE}, so ${name} knows less here than in the shell`));
    }
    const settled = { ...invocation, followUp: followUp ?? invocation.followUp };
    return runInvocation(settled, caller, this.#host, scope);
  }

  #caller(args: readonly string[], turn: DialogTurn, piped = false): Caller {
    const { pane, readScreen } = this.context;
    return {
      ...turn,
      args,
      pane,
      readScreen,
      terminal: { ...turn.terminal, stdin: !piped || !readScreen },
      async readStdin(options) {
        if (!readScreen) throw new Failure("there is no screen to give as the input");
        await feed(await readScreen(), options);
      },
      ask: () => Promise.resolve(undefined),
      catchInterrupts: () => () => {},
    };
  }
}

async function feed(text: string, options: StdinOptions): Promise<void> {
  const bytes = new Blob([text]).stream();
  if (!options.through) return await drain(bytes, options);
  const child = localSh(options.through, { stdin: "piped", stdout: "piped", stderr: "null" }).spawn();
  await Promise.all([bytes.pipeTo(child.stdin), drain(child.stdout, options)]);
  if (!(await child.status).success) throw new Failure("cannot read the screen as the input");
}

/** At spaces, except inside quotes that open a word. The apostrophe in "isn't" opens none. */
function splitWords(text: string): string[] {
  return Array.from(
    text.matchAll(/(--?[\w-]+=)?(?:"([^"]*)"|'([^']*)')(?!\S)|\S+/g),
    ([word, flag = "", double, single]) => (double ?? single) === undefined ? word : flag + (double ?? single),
  );
}
