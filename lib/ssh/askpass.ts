import { accessSync, constants } from "node:fs";
import askpassScript from "../../shell/askpass.sh" with { type: "text" };
import type { Caller } from "../base/caller.ts";
import { swallow } from "../base/debug.ts";
import { makePrivateDirectory, stateDirectory } from "../config/paths.ts";
import { runAskpass } from "../terminal/askpass.ts";
import { stripControls } from "../terminal/controls.ts";

export type Prompter = Pick<Caller, "ask" | "printError">;

export interface SshQuestion {
  /** ssh's own word: `confirm` wants yes or no, `none` only tells, and anything else wants a line. */
  readonly kind: string;
  readonly text: string;
  /** Whether the answer is typed unseen, where that is known. */
  readonly secret?: boolean;
}

export interface Askpass extends Disposable {
  /** Sends the questions of ssh, and of the ssh that it starts for a jump host, to the handler. */
  readonly env: Record<string, string>;
}

const POLL_MS = 20;

/** The handler gives undefined to decline. It must not reject. */
export function openAskpass(handler: (question: SshQuestion) => Promise<string | undefined>): Askpass {
  const directory = install();
  const waiting = new Set<string>();

  function reply(id: string, answer: string | undefined): void {
    if (!waiting.delete(id)) return;
    // Opened for reading too, so that it cannot block if the script is gone.
    using pipe = Deno.openSync(`${directory}/${id}.answer`, { read: true, write: true });
    pipe.writeSync(new TextEncoder().encode(answer === undefined ? "\n" : `=${answer}\n`));
  }

  function collect(handle: typeof handler): void {
    for (const { name } of [...Deno.readDirSync(directory)].filter(({ name }) => name.endsWith(".question"))) {
      const [kind = "", ...lines] = Deno.readTextFileSync(`${directory}/${name}`).split("\n");
      Deno.removeSync(`${directory}/${name}`);
      const id = name.split(".")[0]!;
      waiting.add(id);
      handle({ kind, text: stripControls(lines.join("\n")) }).then((answer) => reply(id, answer));
    }
  }

  const timer = setInterval(() => collect(handler), POLL_MS);
  return {
    env: { SSH_ASKPASS: `${directory}/askpass`, SSH_ASKPASS_REQUIRE: "force" },
    [Symbol.dispose]() {
      clearInterval(timer);
      collect(() => Promise.resolve(undefined));
      for (const id of waiting) reply(id, undefined);
      Deno.removeSync(directory, { recursive: true });
    },
  };
}

/** Gives a private directory that holds the script. */
function install(parent?: string): string {
  const directory = Deno.makeTempDirSync({ dir: parent, prefix: "promptssh-askpass" });
  Deno.writeTextFileSync(`${directory}/askpass`, askpassScript, { mode: 0o700 });
  try {
    if (!parent) accessSync(`${directory}/askpass`, constants.X_OK);
    return directory;
  } catch (error) {
    // The temporary directory is mounted noexec.
    swallow(error);
    Deno.removeSync(directory, { recursive: true });
    makePrivateDirectory(stateDirectory());
    return install(stateDirectory());
  }
}

/** Asks at the terminal, or else with the user's own SSH_ASKPASS. Undefined if there is nobody to ask. */
export async function answerQuestion(
  question: SshQuestion,
  prompter: Prompter | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const program = Deno.env.get("SSH_ASKPASS");
  const require = Deno.env.get("SSH_ASKPASS_REQUIRE") ?? "";
  const preferred = program && ["force", "prefer"].includes(require);
  const typed = preferred || !prompter ? undefined : await askTerminal(question, prompter, signal);
  if (typed !== undefined || !program || require === "never") return typed;
  return runAskpass(program, question.text, { kind: question.kind, signal });
}

async function askTerminal({ kind, text, secret }: SshQuestion, prompter: Prompter, signal: AbortSignal) {
  if (kind === "confirm") {
    const typed = await prompter.ask(`${text} (yes/no) `, { signal });
    // ssh takes an empty answer for yes.
    return typed === undefined ? undefined : /^y(es)?$/i.test(typed.trim()) ? "yes" : "no";
  }
  return prompter.ask(text, { secret: secret ?? !/\(yes\/no|^Please type 'yes'/.test(text), signal });
}
