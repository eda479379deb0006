// promptssh's /ssh for pi. `promptssh pi install` wrote this file, and replaces it when it is run again.
// The work is done by `promptssh mcp --pi`; this file only passes calls to it and shows its questions.
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import * as agent from "@earendil-works/pi-coding-agent";
import { Input, Text, truncateToWidth } from "@earendil-works/pi-tui";

const [PROGRAM, ...ARGUMENTS] = ["promptssh"];
const WORDS = ["cd", "pwd", "hosts", "status", "mode", "off", "help"];
/** Where the work was, for the session that `/new` starts. */
const CARRIED = Symbol.for("promptssh.place");
const MOST_LIVE = 20_000;
/** pi cuts a longer widget. */
const LIVE_LINES = 10;
/** How long a stopped command's output is waited for. */
const STOPPED_MS = 10_000;

/** A client of `promptssh mcp --pi`. `onForm` answers its questions. */
function startServer(cwd, onForm) {
  // In a session of its own, nothing that it starts can read or write pi's terminal.
  const child = spawn(PROGRAM, [...ARGUMENTS, "mcp", "--pi", agent.getAgentDir()], { cwd, detached: true });
  const pending = new Map();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let [lastId, errors, ended] = [0, "", undefined];

  function end(error) {
    ended ??= error;
    for (const { reject } of pending.values()) reject(ended);
  }
  child.stderr.on("data", (chunk) => errors = (errors + chunk).slice(-2000));
  child.stdin.on("error", () => {});
  child.on("error", ({ message }) => end(new Error(`cannot start promptssh: ${message}; run promptssh pi install`)));
  child.on("close", () => end(new Error(errors.trim() || "promptssh ended, so the outcome is unknown")));
  createInterface({ input: child.stdout }).on("line", async (line) => {
    if (!line.startsWith("{")) return;
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === "notifications/progress") pending.get(params.progressToken)?.onOutput?.(params.message);
    else if (method === "elicitation/create") send({ id, result: await onForm(params) });
    else if (error) pending.get(id)?.reject(new Error(error.message));
    else if (result) pending.get(id)?.resolve(result);
  });

  function request(method, params, { signal, onOutput } = {}) {
    const id = ++lastId;
    const { promise, resolve, reject } = Promise.withResolvers();
    function cancel() {
      send({ method: "notifications/cancelled", params: { requestId: id } });
      reject(new Error("aborted"));
    }
    if (ended || signal?.aborted) return Promise.reject(ended ?? new Error("aborted"));
    pending.set(id, { resolve, reject, onOutput });
    signal?.addEventListener("abort", cancel);
    send({ id, method, params: { ...params, _meta: { progressToken: id } } });
    return promise.finally(() => {
      pending.delete(id);
      signal?.removeEventListener("abort", cancel);
    });
  }

  const clientInfo = { name: "pi", version: "1" };
  const tools = request("initialize", { protocolVersion: "2025-11-25", capabilities: { elicitation: {} }, clientInfo })
    .then(() => send({ method: "notifications/initialized" }))
    .then(() => request("tools/list"))
    .then(({ tools }) => tools);
  return {
    tools,
    call: (name, args, options) => tools.then(() => request("tools/call", { name, arguments: args }, options)),
    hasEnded: () => ended !== undefined,
    close: () => child.stdin.end(),
  };
}

/** pi's own input would show the password. */
function askPassword({ ui, mode }, question, signal) {
  if (mode !== "tui") return ui.input(question, undefined, { signal });
  return ui.custom((tui, theme, _keys, done) => {
    const input = new Input();
    input.onSubmit = done;
    input.onEscape = () => done(undefined);
    signal?.addEventListener("abort", input.onEscape);
    const dots = () => `> ${"•".repeat(input.getValue().length)}`;
    return {
      render: (width) =>
        [...question.split("\n"), dots()].map((line) => truncateToWidth(theme.fg("accent", line), width)),
      handleInput(keys) {
        input.handleInput(keys);
        tui.requestRender();
      },
      invalidate() {},
    };
  });
}

async function showForm(ctx, { message, requestedSchema }, signal) {
  if (!ctx.hasUI || signal?.aborted) return { action: "cancel" };
  const { title, description, enum: choices, default: usual } = requestedSchema.properties.answer;
  // The first is selected, and an Enter that was meant for something else must not approve.
  const ordered = choices && [...new Set([...usual ? [usual] : [], ...choices])];
  const question = usual ? `${message}\n\n${title}${description ? ` (${description})` : ""}` : message;
  const answer = ordered
    ? await ctx.ui.select(question, ordered, { signal })
    : await (title === "Password" ? askPassword(ctx, message, signal) : ctx.ui.input(message, undefined, { signal }));
  return answer === undefined ? { action: "decline" } : { action: "accept", content: { answer } };
}

/** pi's own preview of an edit reads the file on this machine. */
const EDIT_RENDERERS = {
  renderShell: "default",
  renderCall: ({ path = "" }, theme) =>
    new Text(theme.fg("toolTitle", `${theme.bold("edit")} ${JSON.stringify(path)}`), 0, 0),
  renderResult({ content, details }, _options, theme) {
    const colors = { "+": "toolDiffAdded", "-": "toolDiffRemoved" };
    const lines = (details?.remoteDiff ?? content[0]?.text ?? "").trimEnd().split("\n");
    return new Text(lines.map((line) => theme.fg(colors[line[0]] ?? "toolDiffContext", line)).join("\n"), 0, 0);
  },
};

export default function (pi) {
  /** `{ host, directory }` while the tools work on a server. A lost link, or the end of promptssh, leaves it set. */
  let place;
  let server;
  /** The tools that were active on this machine, while ours stand in for them. */
  let localTools;
  let remoteTools = [];
  let latest;
  let calls = 0;
  let dialogs = Promise.resolve();

  function setPlace(next, ctx) {
    if (JSON.stringify(next) !== JSON.stringify(place)) pi.appendEntry("promptssh", { place: next });
    place = next;
    ctx.ui.setStatus("promptssh", place && `⇄ ${place.host} @ ${place.directory}`);
  }

  function running(ctx) {
    const onForm = (form) =>
      dialogs = dialogs.then(() => showForm(latest.ctx, form, latest.signal))
        .catch(() => ({ action: "cancel" }));
    if (!server || server.hasEnded()) server = startServer(ctx.cwd, onForm);
    return server;
  }

  /** A new promptssh is first taken back to where the last one was. */
  async function call(name, args, ctx, options = {}) {
    latest = { ctx, signal: options.signal };
    const current = running(ctx);
    if (place && !current.placed && !options.leaves) {
      current.returning ??= current.call("user_ssh", { line: `${place.host}:${place.directory}` }, options)
        .finally(() => current.returning = undefined);
      const { isError, content } = await current.returning;
      if (isError) throw new Error(`${content[0].text}\nNothing was run. /ssh off works on this machine again.`);
      current.placed = true;
    }
    const { content, isError, _meta: { promptssh: details } } = await current.call(name, args, options);
    if (current.placed || !isError) {
      current.placed = true;
      setPlace(details.place, ctx);
    }
    return { content, isError, details, text: content[0].text };
  }

  /**
   * `onLive` gets the latest output, for the user's eyes only: a later line may show that an earlier one holds a secret.
   * After an abort this gives `stopped`, the output until then, which is fit for the model.
   */
  async function follow(name, args, ctx, signal, onLive) {
    const id = { user_call: ++calls };
    let output = "";
    const onOutput = (text) => onLive(output = (output + text).slice(-MOST_LIVE));
    try {
      return await call(name, { ...args, ...id }, ctx, { signal, onOutput });
    } catch (error) {
      if (!signal?.aborted) throw error;
      const reply = server.call("user_stopped", id, { signal: AbortSignal.timeout(STOPPED_MS) });
      return { stopped: await reply.then(({ content }) => content[0].text, () => "") };
    }
  }

  function localDefinition(name, cwd) {
    const { images, shellPath, shellCommandPrefix } = pi.getSettings();
    const options = {
      read: { autoResizeImages: images?.autoResize },
      bash: { shellPath, commandPrefix: shellCommandPrefix },
    };
    return agent[`create${name[0].toUpperCase()}${name.slice(1)}ToolDefinition`]?.(cwd, options[name]);
  }

  function remoteDefinition({ name, description, inputSchema, annotations }, cwd) {
    const { promptSnippet, prepareArguments } = localDefinition(name, cwd) ?? {};
    return {
      name,
      label: name,
      description,
      promptSnippet,
      prepareArguments,
      parameters: inputSchema,
      // A restart must not run while the edit before it waits for an answer.
      executionMode: annotations.readOnlyHint ? "parallel" : "sequential",
      ...name === "edit" && EDIT_RENDERERS,
      async execute(_id, args, signal, onUpdate, ctx) {
        const onLive = (text) => onUpdate?.({ content: [{ type: "text", text }], details: undefined });
        const { content, isError, details, stopped } = await follow(name, args, ctx, signal, onLive);
        if (stopped !== undefined) {
          throw new Error(`${stopped}[stopped by the user; it may have done part of its work]`);
        }
        return { content, isError, details: details.diff && { remoteDiff: details.diff } };
      },
    };
  }

  /** pi's own tools are left alone until the first connection. */
  async function switchTools(ctx) {
    if (place && !localTools) {
      remoteTools = await running(ctx).tools;
      localTools = pi.getActiveTools();
      for (const tool of remoteTools) pi.registerTool(remoteDefinition(tool, ctx.cwd));
      // Whoever started pi with fewer tools must not gain one that changes things.
      const added = remoteTools.filter(({ name, annotations }) =>
        localTools.includes({ jobs: "bash", copy: "write" }[name] ?? name) ||
        (annotations.readOnlyHint && localTools.includes("read"))
      );
      pi.setActiveTools([...new Set([...localTools, ...added.map(({ name }) => name)])]);
    } else if (!place && localTools) {
      for (const { name } of remoteTools) {
        const definition = localDefinition(name, ctx.cwd);
        if (definition) pi.registerTool(definition);
      }
      pi.setActiveTools(localTools);
      localTools = undefined;
    }
  }

  pi.registerCommand("ssh", {
    description: "Work on a server, through promptssh",
    getArgumentCompletions: (start) =>
      WORDS.filter((word) => word.startsWith(start)).map((value) => ({ value, label: value })),
    async handler(line, ctx) {
      const leaves = !/^\s*(cd|pwd|status|mode|hosts|help)?(\s|$)/.test(line);
      // The calls of a step that is under way were meant for where the work is now.
      if (!ctx.isIdle() && !/^\s*(pwd|status|hosts|help)\s*$/.test(line)) await ctx.waitForIdle();
      try {
        // Leaving must work even where promptssh does not.
        if (/^\s*(off|local)\s*$/.test(line) && (!server || server.hasEnded())) setPlace(undefined, ctx);
        else {
          const { text, isError } = await call("user_ssh", { line }, ctx, {
            leaves,
            onOutput: (text) => ctx.ui.notify(text.trim(), "info"),
          });
          ctx.ui.notify(text, isError ? "error" : "info");
        }
        await switchTools(ctx);
      } catch (error) {
        ctx.ui.notify(error.message, "error");
      }
    },
  });

  pi.on("user_bash", (_event, ctx) => {
    if (!place) return undefined;
    async function exec(command, _cwd, { onData, signal }) {
      // What `onData` gets, pi also gives to its model, and that cannot be taken back.
      const show = (lines) => ctx.ui.setWidget("promptssh", lines);
      const onLive = (text) => show(text.trimEnd().split("\n").slice(-LIVE_LINES));
      const { text, details, stopped } = await follow("user_bash", { command }, ctx, signal, onLive)
        .finally(() => show(undefined));
      onData(Buffer.from(stopped ?? text));
      return { exitCode: details?.status ?? 255 };
    }
    return { operations: { exec } };
  });

  pi.on("before_agent_start", async ({ systemPromptOptions }, ctx) => {
    if (!place) return;
    systemPromptOptions.cwd = place.directory;
    systemPromptOptions.sections.ssh = `Your tools work on the server ${place.host}, over ssh.`;
    const { text, isError, details } = await call("user_briefing", {}, ctx);
    for (const message of isError ? [text] : details.notices) ctx.ui.notify(message, "warning");
    if (!isError) systemPromptOptions.sections.ssh = text;
  });

  // If ours could not take their place, pi's own tools must not do here what was meant for the server.
  pi.on("tool_call", ({ toolName }) => {
    const isLocal = toolName === "powershell" || (!localTools && localDefinition(toolName, ".") !== undefined);
    if (place && isLocal) {
      return { block: true, reason: `the work is on ${place.host}, and this tool would run locally` };
    }
  });

  pi.on("session_start", async ({ reason }, ctx) => {
    const saved = ctx.sessionManager.getBranch().findLast(({ customType }) => customType === "promptssh");
    place = saved?.data.place;
    const earlier = reason === "new" ? globalThis[CARRIED] : place;
    if (!earlier) return;
    setPlace(earlier, ctx);
    await switchTools(ctx).catch((error) => ctx.ui.notify(error.message, "error"));
  });

  pi.on("session_shutdown", () => {
    globalThis[CARRIED] = place;
    if (localTools) pi.setActiveTools(localTools);
    server?.close();
  });
}
