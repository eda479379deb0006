// The commands that are about the conversation itself.
import { Failure, usageFailure } from "../../base/failure.ts";
import { formatBytes } from "../../base/units.ts";
import { readFile } from "../../host/files.ts";
import { changeFiles } from "../../host/write.ts";
import { configuredNames } from "../../model/choose/reference.ts";
import { checkChoice } from "../../model/gateway.ts";
import { sizeOf } from "../../model/size.ts";
import { oneLine } from "../../terminal/controls.ts";
import { compact } from "../agent.ts";
import { confirm } from "../ask_user.ts";
import { asMarkdown } from "../export.ts";
import { pick } from "../terminal.ts";
import { onePath, type Repl, type SlashCommand } from "./command.ts";
import { modelOf } from "./ssh.ts";

/** The most that `/export` replaces. */
const LARGEST_EXPORT = 32 * 1_048_576;

export const CONVERSATION_COMMANDS: readonly SlashCommand[] = [
  { name: "more", help: "/more              show all of the last output that was folded", run: showFolded },
  {
    name: "model",
    help: "/model [NAME]      go on with another model, or pick one",
    takesText: true,
    words: ({ workspaces }) => workspaces ? configuredNames(workspaces.config) : [],
    run: setModel,
  },
  {
    name: "compact",
    help: "/compact [FOCUS]   replace the conversation by the model's summary of it",
    takesText: true,
    slow: true,
    async run(repl, focus, signal) {
      const size = () =>
        formatBytes(sizeOf(repl.conversation.messages().filter(({ role }) => role !== "system")).bytes);
      const before = size();
      await compact(repl, focus, signal);
      await repl.terminal.print(`compacted the conversation from ${before} to ${size()}\n`);
    },
  },
  {
    name: "export",
    help: "/export [FILE]     write the conversation as Markdown, without its secrets",
    takesText: true,
    run: exportConversation,
  },
  {
    name: "new",
    help: "/new               start another conversation here",
    run({ conversation, terminal, save }) {
      save();
      conversation.clear();
      return terminal.print("started a new conversation\n");
    },
  },
];

function showFolded({ view, terminal }: Repl): Promise<void> {
  const text = view.folded();
  if (text === undefined) throw new Failure("no output has been folded");
  return terminal.print(text);
}

async function setModel(repl: Repl, typed: string, signal: AbortSignal): Promise<void> {
  const { conversation, terminal, workspaces } = repl;
  const show = async () => await terminal.print(`the model is ${oneLine(await modelOf(repl))}\n`);
  if (/\s/.test(typed)) throw usageFailure("/model takes one name", "such as /model openai or /model ollama/qwen3");
  if (!typed) await show();
  const choices = workspaces ? configuredNames(workspaces.config).map((name) => ({ name })) : [];
  const model = typed || (choices.length > 1 && (await pick(terminal, "model", choices, signal))?.name);
  if (!model) return;
  await checkChoice(conversation.place.scope, { ...conversation.choice, flags: { model } });
  conversation.model = model;
  await show();
}

async function exportConversation(repl: Repl, typed: string, signal: AbortSignal): Promise<void> {
  const { caller, conversation, origin, terminal } = repl;
  if (conversation.isEmpty) throw new Failure("there is nothing to export yet");
  const now = new Date();
  const text = asMarkdown(conversation.toSaved(), conversation.transcript(), now);
  if (typed === "-") return await terminal.print(text);

  const name = `promptssh-${now.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.md`;
  const { path, content } = await readFile(origin, onePath(typed) || name, { limit: LARGEST_EXPORT, signal });
  if (content && !await confirm(caller, `Replace ${oneLine(path)}?`, signal)) {
    throw new Failure(`${path} was left as it was`);
  }
  await changeFiles(origin, [{ path, before: content, after: new TextEncoder().encode(text) }], { signal });
  await terminal.print(`wrote ${oneLine(`${origin.name}:${path}`)}\n`);
}
