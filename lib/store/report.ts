// A run as `promptssh log` shows it.
import { formatBytes, formatCount, plural } from "../base/units.ts";
import type { CallRecord, RunRecord } from "./runs.ts";

export function runAsJson(run: RunRecord): Record<string, unknown> {
  const { at, host, kind, name, detail, decision, reads, calls, masked, milliseconds, outcome, error } = run;
  const sum = (key: "sentBytes" | "receivedBytes" | "inputTokens" | "outputTokens") =>
    calls.reduce((total, call) => total + call[key], 0);
  return {
    time: new Date(at).toISOString(),
    host,
    kind,
    name,
    detail,
    decision,
    reads,
    model: calls.at(-1)?.model,
    sentBytes: sum("sentBytes"),
    receivedBytes: sum("receivedBytes"),
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    masked,
    calls,
    milliseconds,
    outcome,
    error,
  };
}

export function runAsText(run: RunRecord): string {
  const { at, host, kind, name, detail, decision, reads, calls, masked, milliseconds, outcome, error } = run;
  const what = kind === "tool" ? `agent ${name}` : kind === "mcp" ? `mcp ${name}` : name;
  const lines = [
    [localTime(at), host, what, outcome, `${(milliseconds / 1000).toFixed(1)} s`].join("  "),
    ...detail ? [`  action    ${detail}`] : [],
    ...decision ? [`  decision  ${decision}`] : [],
    ...reads.map(({ kind, name, bytes }) =>
      `  ${kind.padEnd(10)}${[name, bytes === undefined ? "" : formatBytes(bytes)].filter(Boolean).join(", ")}`
    ),
    ...calls.map((call) => `  model     ${call.model}, ${sizesOf(call)}`),
    ...masked ? [`  masked    ${plural(masked, "secret")}`] : [],
    ...error ? [`  error     ${error}`] : [],
  ];
  // A server chooses some of this text, and must not be able to forge a line.
  return lines.map((line) => `${line.replaceAll("\n", "\\n").trimEnd()}\n`).join("");
}

function sizesOf({ cached, estimated, failed, ...call }: CallRecord): string {
  if (cached) return `${formatBytes(call.receivedBytes)} from the cache`;
  const tokens = `${estimated ? "about " : ""}${formatCount(call.inputTokens)} + ${
    formatCount(call.outputTokens)
  } tokens`;
  return `${formatBytes(call.sentBytes)} sent, ${formatBytes(call.receivedBytes)} received, ${tokens}${
    failed ? ", failed" : ""
  }`;
}

export function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}
