// `promptssh agent`, typed on the user's own machine.
import type { Caller } from "../base/caller.ts";
import { Failure, messageOf, usageFailure } from "../base/failure.ts";
import { plural } from "../base/units.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { localHost } from "../host/local.ts";
import { checkChoice } from "../model/gateway.ts";
import { hostIdentity } from "../policy/identity.ts";
import { LOCAL } from "../policy/identity.ts";
import {
  listAgentConversations,
  loadAgentConversation,
  saveAgentConversation,
  type SavedConversation,
} from "../store/agent_conversations.ts";
import { splitDestination } from "../ssh/target.ts";
import { localTime } from "../store/report.ts";
import { loweredNotice } from "../tools/approval/mode.ts";
import { ProjectInstructions } from "../tools/instructions.ts";
import { Workspaces } from "../tools/workspaces.ts";
import { type Agent, runTask } from "./agent.ts";
import { AgentConversation } from "./conversation.ts";
import { savedHistory } from "./history.ts";
import type { Keyboard } from "./keyboard.ts";
import { type AgentOptions, readTask } from "./options.ts";
import { converse } from "./repl.ts";
import { pick, plainTerminal, type Terminal } from "./terminal.ts";
import { jsonView, textView } from "./view.ts";

const RECALLED = 2000;

export async function runAgentHere(given: Caller, options: AgentOptions): Promise<number> {
  const [typed, ...words] = options.words;
  if (typed !== undefined && /^[^:]*\s/.test(typed)) {
    throw usageFailure(
      "the host must come before the task",
      "write promptssh agent HOST TASK, with local for this machine",
    );
  }
  const config = loadConfig();
  const keyboard = words.length === 0 ? await openKeyboard(given) : undefined;
  const caller: Caller = keyboard ? { ...given, ask: (...args) => keyboard.lend(() => given.ask(...args)) } : given;
  const terminal: Terminal = keyboard
    ? { readLine: keyboard.readLine.bind(keyboard), watching: keyboard.watching.bind(keyboard), print: caller.print }
    : plainTerminal(caller);

  const saved = options.resume && await findSaved(config, typed, options.resume === "pick" && terminal, caller);
  if (options.resume && !saved) return 0;
  const workspaces = new Workspaces(config, { mode: options.mode, caller });
  const destination = await workspaces.resolve(typed ?? saved?.places[0]?.name ?? LOCAL);
  const { scope } = destination.policy;
  const model = options.model;
  // Before stdin is read: the user may choose a model now, and the command then starts again.
  await checkChoice(scope, { flags: { model }, frontMatter: { model: saved?.model }, pin: saved?.pin?.model });
  const task = await readTask(caller, words, options.json, scope.settings.max_input_bytes);

  try {
    const place = await workspaces.open(destination, caller.signal);
    const conversation = new AgentConversation(place, model);
    const agent: Agent = {
      caller,
      options,
      conversation,
      instructions: new ProjectInstructions(),
      view: options.json ? jsonView(caller) : textView(caller, { folds: task === undefined }),
      workspaces: task === undefined ? workspaces : undefined,
      save: () =>
        void (config.privacy.history && conversation.isWorthSaving && saveAgentConversation(conversation.toSaved())),
      lendTerminal: keyboard?.lend.bind(keyboard),
    };
    const lowered = loweredNotice(place, options.mode);
    if (lowered) await agent.view.notice(lowered);
    if (saved) await resume(agent, saved, destination.path === undefined);
    if (task !== undefined) return await runTask(agent, task);
    if (saved) await recall(agent, saved);
    const history = keyboard && savedHistory(config, (line) => conversation.holdsSecret(line));
    return await converse({ ...agent, terminal, origin: localHost() }, history);
  } finally {
    await workspaces.close();
  }
}

async function openKeyboard({ terminal }: Caller): Promise<Keyboard | undefined> {
  if (!terminal.stdin || !terminal.stdout || Deno.env.get("TERM") === "dumb") return undefined;
  return new (await import("./keyboard.ts")).Keyboard();
}

/** The latest that was held on that host, or on any. With a terminal the user picks, and may pick none. */
async function findSaved(
  config: Config,
  typed: string | undefined,
  terminal: Terminal | false,
  caller: Caller,
): Promise<SavedConversation | undefined> {
  if (!config.privacy.history) {
    throw new Failure("no conversation is kept", { hint: "history is off under [privacy] in config.toml" });
  }
  const identity = typed === undefined ? undefined : hostIdentity(splitDestination(typed).name);
  const found = listAgentConversations().filter(({ hosts }) => identity === undefined || hosts.includes(identity));
  if (found.length === 0) {
    throw new Failure(`there is no conversation${identity ? ` on ${identity}` : ""} to continue`, {
      hint: "start one without -c or --resume; the first word after them is a host",
    });
  }
  if (!terminal) return loadAgentConversation(found[0]!.id);
  if (!caller.terminal.stdin) throw usageFailure("--resume needs a terminal", "-c continues the last conversation");
  const choices = found.map(({ id, at, title, hosts }) => (
    { id, name: localTime(at).slice(0, 16), detail: `${hosts.join(", ")}  ${title}`.slice(0, 55).toWellFormed() }
  ));
  const chosen = await pick(terminal, "conversation", choices, caller.signal);
  return chosen && loadAgentConversation(chosen.id);
}

async function resume({ caller, conversation, view }: Agent, saved: SavedConversation, returns: boolean) {
  const { scope, toolbox } = conversation.place;
  const earlier = saved.places.find(({ identity }) => identity === scope.identity);
  if (returns && earlier && earlier.directory !== toolbox.directory) {
    await toolbox.changeDirectory(earlier.directory, caller.signal).catch((error) => {
      caller.signal.throwIfAborted();
      return view.notice(messageOf(error));
    });
  }
  conversation.resume(saved);
}

/** Shows where the conversation left off. */
async function recall({ view }: Agent, { title, messages }: SavedConversation): Promise<void> {
  const answer = messages.findLast(({ role, content }) => role === "assistant" && content.trim())?.content ?? "";
  await view.notice(`continuing "${title}", ${plural(messages.length, "message")}${answer && ", which ended:"}`);
  await view.text(answer.length > RECALLED ? `${answer.slice(0, RECALLED).toWellFormed()}…` : answer);
  await view.settle();
}
