// The protocol, through the official SDK. One handler serves both generations: for a 2025 client the SDK turns a
// returned question into an elicitation request, and calls the handler again with the answer.
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { swallow } from "../base/debug.ts";
import { plural } from "../base/units.ts";
import { TOOLS } from "../tools/definitions.ts";
import type { CallContext, ToolReply } from "./calls.ts";
import type { Listed } from "./catalogue.ts";
import { Exchanges, PATIENCE_MS } from "./exchange.ts";
import { answerOf } from "./forms.ts";
import { LiveOutput } from "./live_output.ts";

/** What is served. */
export interface Service {
  readonly instructions: string;
  readonly tools: Listed[];
  /** Those that are not listed, since only the user may call them. */
  readonly userTools?: readonly string[];
  /** Progress is the output itself, piece by piece, for a client that shows it as it comes. */
  readonly streams?: boolean;
  call(tool: string, args: Record<string, unknown>, context: CallContext): Promise<ToolReply>;
}

export interface ServeOptions {
  version: string;
  signal: AbortSignal;
  onError(error: Error): void;
}

const PROGRESS_MS = 1000;
const STREAM_MS = 100;
const LATEST_LINES = 5;
const LATEST_COLUMNS = 200;

/** Serves on this process's stdin and stdout, until the client closes stdin or the signal aborts. */
export async function serve(service: Service, { version, signal, onError }: ServeOptions): Promise<void> {
  const exchanges = new Exchanges();
  const ended = Promise.withResolvers<void>();
  const transport = new StdioServerTransport();
  const handle = serveStdio(() => createServer(service, exchanges, version), { transport, onerror: onError });
  const { onclose } = transport;
  transport.onclose = () => {
    onclose?.();
    ended.resolve();
  };
  signal.addEventListener("abort", () => ended.resolve());
  if (!signal.aborted) await ended.promise;
  await exchanges.close();
  await handle.close();
}

function createServer(service: Service, exchanges: Exchanges, version: string): Server {
  const server = new Server({ name: "promptssh", version }, {
    capabilities: { tools: {} },
    instructions: service.instructions,
    inputRequired: { roundTimeoutMs: PATIENCE_MS },
  });
  const { tools, userTools = [], streams = false } = service;
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", async ({ params: { name, arguments: args = {} } }, context) => {
    // A tool that the host rules out goes on, to be refused on the record.
    if (![...tools, ...TOOLS].some((tool) => tool.name === name) && !userTools.includes(name)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `there is no tool ${name}`);
    }
    using progress = reportProgress(context, streams);
    const { signal, requestState, inputResponses } = context.mcpReq;
    const leg = { key: JSON.stringify([name, args]), signal, onOutput: progress.onOutput };
    const answer = inputResponse(inputResponses, "approval");
    const resumed = answer.kind === "elicit" &&
      exchanges.resume(requestState<string>() ?? "", leg, answerOf(answer.action, answer.content));
    const step = await (resumed || exchanges.start(leg, canAsk(server, context), (call) =>
      service.call(name, args, call)));
    if ("reply" in step) return resultOf(step.reply);
    return inputRequired({ inputRequests: { approval: inputRequired.elicit(step.form) }, requestState: step.state });
  });
  return server;
}

/** A client that names no kind of elicitation has forms. */
function canAsk(server: Server, { mcpReq }: ServerContext): boolean {
  const envelope: Record<string, ReturnType<Server["getClientCapabilities"]>> | undefined = mcpReq.envelope;
  const elicitation = (envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities())?.elicitation;
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function reportProgress({ mcpReq }: ServerContext, streams: boolean): Disposable & Pick<CallContext, "onOutput"> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return { onOutput() {}, [Symbol.dispose]() {} };
  const output = new LiveOutput();
  const start = Date.now();
  let latest: string[] = [];

  function summary(): string {
    const fresh = output.take().split("\n").filter((line) => line.trim());
    latest = [...latest, ...fresh.slice(-LATEST_LINES)].slice(-LATEST_LINES);
    const size = output.lines ? `, ${plural(output.lines, "line")} of output` : "";
    const lines = latest.map((line) => line.slice(0, LATEST_COLUMNS).toWellFormed());
    return [`running for ${Math.round((Date.now() - start) / 1000)} s${size}`, ...lines].join("\n");
  }
  function send(message: string): void {
    // It must rise from one request of a call to the next as well, and they may share a token.
    const params = { progressToken, progress: Math.round(performance.now()), message };
    if (message) mcpReq.notify({ method: "notifications/progress", params }).catch(swallow);
  }
  const timer = setInterval(() => send(streams ? output.take() : summary()), streams ? STREAM_MS : PROGRESS_MS);
  return {
    onOutput: (text, masker) => output.push(text, masker),
    [Symbol.dispose]() {
      clearInterval(timer);
      if (streams) send(output.take(true));
    },
  };
}

function resultOf({ text, image, failed, details }: ToolReply): CallToolResult {
  return {
    content: [{ type: "text", text }, ...image ? [{ type: "image" as const, ...image }] : []],
    ...failed && { isError: true },
    ...details && { _meta: { promptssh: details } },
  };
}
