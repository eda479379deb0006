// The interactive conversation: one typed line after another, each of which Ctrl-C can stop.
import { Failure, usageFailure } from "../base/failure.ts";
import { oneLine } from "../terminal/controls.ts";
import { report } from "../terminal/report.ts";
import { locationOf } from "../tools/workspace.ts";
import type { History } from "./history.ts";
import { arrival, type Repl, SSH_HELP, SSH_WORDS, sshCommand } from "./ssh_command.ts";
import { takeTurn } from "./turn.ts";
import { runTyped, undo } from "./user_actions.ts";

const HELP = `${SSH_HELP}!COMMAND           run a command yourself, and show the model its output (!!COMMAND: do not)
/undo              take back the last file change
/new               start another conversation here
/exit              leave (also Ctrl-D)
Ctrl-C stops the current step.
`;

/** A line that starts with a path, such as `/var is full`, is for the model. */
const COMMAND = /^\/(ssh|undo|new|help|exit|quit)(?:\s+(.*))?$/is;

/** Gives the exit status. */
export async function converse(session: Repl, history?: History): Promise<number> {
  const { caller, conversation, terminal, view } = session;
  const words = [...SSH_WORDS, ...session.travel?.hostNames() ?? []];
  const completions = ["/ssh", "/undo", "/new", "/help", "/exit", ...words.map((word) => `/ssh ${word}`)];
  await terminal.print(`${await arrival(session)}/help lists the commands\n`);

  while (true) {
    const prompt = `${oneLine(locationOf(conversation.place))}> `;
    const typed = await terminal.readLine(prompt, { history: history?.lines, completions, signal: caller.signal });
    if (typed === undefined || /^\/(exit|quit)$/i.test(typed.trim())) return 0;
    if (!typed.trim()) continue;
    history?.add(typed);

    const step = new AbortController();
    const stop = () => step.abort(new Failure("stopped", { status: 130 }));
    const release = caller.catchInterrupts(stop);
    try {
      await obey(session, typed.trim(), AbortSignal.any([caller.signal, step.signal]));
    } catch (error) {
      caller.signal.throwIfAborted();
      await view.settle();
      await caller.printError(step.signal.aborted ? `\n${report(step.signal.reason)}` : report(error));
    } finally {
      release();
    }
  }
}

async function obey(session: Repl, line: string, signal: AbortSignal): Promise<void> {
  if (line.startsWith("!")) return await runTyped(session, line.replace(/^!!?/, "").trim(), line[1] !== "!", signal);
  const [, word, rest = ""] = COMMAND.exec(line) ?? [];
  const command = word?.toLowerCase();
  if (command === "ssh") return await sshCommand(session, rest, signal);
  if (command && rest) throw usageFailure(`/${command} takes nothing after it`);
  if (command === "undo") return await undo(session, signal);
  if (command === "help") return await session.terminal.print(HELP);
  if (command === "new") {
    session.conversation.clear();
    return await session.terminal.print("started a new conversation\n");
  }
  if (/^\/\w+$/.test(line)) throw usageFailure(`there is no command ${line}`, "/help lists the commands");

  const { answer, steps } = await takeTurn(session, line, signal);
  if (answer === undefined) await session.view.notice(`paused at the limit of ${steps} steps; say "continue" to go on`);
}
