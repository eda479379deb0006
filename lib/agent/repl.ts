// The interactive conversation: one typed line after another, each of which Esc or Ctrl-C can stop.
import { Failure, usageFailure } from "../base/failure.ts";
import { formatCount } from "../base/units.ts";
import { oneLine, paint } from "../terminal/controls.ts";
import { report } from "../terminal/report.ts";
import { locationOf } from "../tools/workspace.ts";
import { takeTurn } from "./agent.ts";
import type { Repl, SlashCommand } from "./commands/command.ts";
import { CONVERSATION_COMMANDS } from "./commands/conversation.ts";
import { describeArrival, SSH_COMMAND } from "./commands/ssh.ts";
import { runTyped, WORK_COMMANDS } from "./commands/work.ts";
import type { AgentConversation } from "./conversation.ts";
import type { History } from "./history.ts";

const COMMANDS: readonly SlashCommand[] = [
  SSH_COMMAND,
  ...WORK_COMMANDS,
  ...CONVERSATION_COMMANDS,
  { name: "help", help: "/help              list the commands", run: ({ terminal }) => terminal.print(help(terminal)) },
];

function help({ watching }: Repl["terminal"]): string {
  return [
    ...COMMANDS.map(({ help }) => help),
    "/exit              leave (also Ctrl-D)",
    "!COMMAND           run it yourself, and show the model (!!COMMAND: do not)",
    watching
      ? "Esc or Ctrl-C stops the current step. Ctrl-J or Alt-Enter starts a new line.\n"
      : "Ctrl-C stops the current step. A backslash before Enter starts a new line.\n",
  ].join("\n");
}

/** Gives the exit status. */
export async function converse(repl: Repl, history?: History): Promise<number> {
  const { caller, conversation, terminal, view } = repl;
  const completions = [
    ...[...COMMANDS.map(({ name }) => name), "exit"].map((name) => `/${name}`),
    ...COMMANDS.flatMap(({ name, words }) => words?.(repl).map((word) => `/${name} ${word}`) ?? []),
  ];
  await terminal.print(`${await describeArrival(repl)}/help lists the commands\n`);

  try {
    while (true) {
      const prompt = `${oneLine(locationOf(conversation.place))}> `;
      const typed = await terminal.readLine(prompt, { history: history?.lines, completions, signal: caller.signal });
      if (typed === undefined || /^ *\/(exit|quit)\s*$/i.test(typed)) return 0;
      if (!typed.trim()) continue;
      history?.add(typed);

      const step = new AbortController();
      const stop = () => step.abort(new Failure("stopped", { status: 130 }));
      const release = caller.catchInterrupts(stop);
      try {
        await runLine(repl, typed, AbortSignal.any([caller.signal, step.signal]), stop);
      } catch (error) {
        caller.signal.throwIfAborted();
        await view.settle();
        await caller.printError(step.signal.aborted ? `\n${report(step.signal.reason)}` : report(error));
      } finally {
        release();
      }
    }
  } finally {
    repl.save();
  }
}

async function runLine(repl: Repl, typed: string, signal: AbortSignal, stop: () => void): Promise<void> {
  const { caller, conversation, terminal, view } = repl;
  const watched = <T>(work: () => Promise<T>) => terminal.watching?.(stop, work) ?? work();
  const line = typed.replace(/^[ \t]+/, "").trimEnd();
  if (line.startsWith("!")) {
    const run = () => runTyped(repl, line.replace(/^!!?/, "").trim(), line[1] !== "!", signal);
    // A command on this machine may read the terminal itself.
    return await (conversation.place.toolbox.host.ownsTerminal ? run() : watched(run));
  }

  // A line that starts with a path, such as `/var is full`, is for the model.
  const [, name, rest = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(line) ?? [];
  const command = COMMANDS.find((command) => command.name === name?.toLowerCase());
  if (command) {
    if (rest && !command.takesText) throw usageFailure(`/${command.name} takes nothing after it`);
    const run = () => command.run(repl, rest, signal);
    return await (command.slow ? watched(run) : run());
  }
  if (name && /^(exit|quit)$/i.test(name)) throw usageFailure(`/${name} takes nothing after it`);
  if (name && !rest) throw usageFailure(`there is no command ${line}`, "/help lists the commands");

  const { answer, steps } = await watched(() => takeTurn(repl, line.replace(/^\n+/, ""), signal));
  if (answer === undefined) await view.notice(`paused at the limit of ${steps} steps; say "continue" to go on`);
  await caller.printError(`${paint("dim", meter(conversation), caller.terminal.color && caller.terminal.stderr)}\n`);
}

function meter({ contextTokens, fullness, usage: { inputTokens, outputTokens, cachedTokens } }: AgentConversation) {
  const count = (tokens: number) => tokens < 10_000 ? formatCount(tokens) : `${formatCount(tokens / 1000)}k`;
  const cached = cachedTokens ? ` (${count(cachedTokens)} cached)` : "";
  return `[context ${count(contextTokens)} tokens, ${Math.min(Math.round(100 * fullness), 100)}% full; ` +
    `so far ${count(inputTokens)} in${cached}, ${count(outputTokens)} out]`;
}
