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
import { TOOLS } from "../tools/definitions.ts";
import { type Calls, serveCalls, type ToolReply } from "./calls.ts";
import { instructions, listTools } from "./catalogue.ts";
import { Exchanges, PATIENCE_MS } from "./exchange.ts";
import type { Hosts } from "./hosts.ts";
import { verdictOf } from "./question.ts";

export interface ServeOptions {
  version: string;
  signal: AbortSignal;
  onError(error: Error): void;
}

const PROGRESS_MS = 1000;

/** Serves on this process's stdin and stdout, until the client closes stdin or the signal aborts. */
export async function serve(hosts: Hosts, { version, signal, onError }: ServeOptions): Promise<void> {
  const exchanges = new Exchanges();
  const calls = serveCalls(hosts);
  const ended = Promise.withResolvers<void>();
  const transport = new StdioServerTransport();
  const handle = serveStdio(() => createServer(hosts, calls, exchanges, version), { transport, onerror: onError });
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

function createServer(hosts: Hosts, calls: Calls, exchanges: Exchanges, version: string): Server {
  const server = new Server({ name: "promptssh", version }, {
    capabilities: { tools: {} },
    instructions: instructions(hosts),
    inputRequired: { roundTimeoutMs: PATIENCE_MS },
  });
  const tools = listTools(hosts);
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", async ({ params: { name, arguments: args = {} } }, context) => {
    // A tool that the host rules out goes on, to be refused on the record.
    if (![...tools, ...TOOLS].some((tool) => tool.name === name)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `there is no tool ${name}`);
    }
    using progress = reportProgress(context);
    const { signal, requestState, inputResponses } = context.mcpReq;
    const leg = { key: JSON.stringify([name, args]), signal, onOutput: progress.count };
    const answer = inputResponse(inputResponses, "approval");
    const resumed = answer.kind === "elicit" &&
      exchanges.resume(requestState<string>() ?? "", leg, verdictOf(answer.action, answer.content));
    const step = await (resumed || exchanges.start(leg, canAsk(server, context), (call) => calls(name, args, call)));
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

/** Output is counted and not quoted: a secret can be recognised only in the whole of it. */
function reportProgress({ mcpReq }: ServerContext): Disposable & { count(text: string): void } {
  const progressToken = mcpReq._meta?.progressToken;
  const start = Date.now();
  let lines = 0;
  function send(): void {
    const seconds = Math.round((Date.now() - start) / 1000);
    const message = `running for ${seconds} s${lines ? `, ${lines} ${lines > 1 ? "lines" : "line"} of output` : ""}`;
    // It must rise from one request of a call to the next as well, and they may share a token.
    const progress = Math.round(performance.now());
    mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress, message } }).catch(() => {});
  }
  const timer = progressToken === undefined ? undefined : setInterval(send, PROGRESS_MS);
  return { count: (text) => void (lines += text.split("\n").length - 1), [Symbol.dispose]: () => clearInterval(timer) };
}

function resultOf({ text, image, failed }: ToolReply): CallToolResult {
  return {
    content: [{ type: "text", text }, ...image ? [{ type: "image" as const, ...image }] : []],
    ...failed && { isError: true },
  };
}
