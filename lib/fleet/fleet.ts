import type { Caller } from "../base/caller.ts";
import { Failure, messageOf, statusOf, usageFailure } from "../base/failure.ts";
import type { Config } from "../config/config.ts";
import type { Host } from "../host/host.ts";
import { createScope, type Scope } from "../policy/scope.ts";
import { connect } from "../ssh/connection.ts";
import { resolveTarget } from "../ssh/target.ts";
import { stripControls } from "../terminal/controls.ts";
import { notice, report } from "../terminal/report.ts";
import { Board } from "./board.ts";
import { expandDestinations } from "./destinations.ts";
import { shareStdin } from "./shared_stdin.ts";

export interface FleetOptions {
  /** Each is `HOST[:PATH]` or `@GROUP[:PATH]`. */
  destinations: readonly string[];
  /** How many hosts at once. */
  jobs?: number;
  /** One line of JSON for each host. */
  json?: boolean;
}

/** What to do on one host. It fails by throwing. */
export type Work = (caller: Caller, host: Host, scope: Scope) => Promise<unknown>;

/** sshd starts to drop connections at ten that have not yet logged in, and a jump host sees them all. */
const DEFAULT_JOBS = 8;

/** Gives the exit status: 1 if any host failed. One host named alone streams, and throws, as a local run does. */
export async function runOnHosts(caller: Caller, config: Config, options: FleetOptions, work: Work): Promise<number> {
  const { jobs = DEFAULT_JOBS, json = false } = options;
  if (!Number.isInteger(jobs) || jobs < 1) throw usageFailure("--jobs needs a whole number, 1 or more");
  const destinations = expandDestinations(config, options.destinations);
  if (!json && destinations.length === 1 && !options.destinations.some((word) => word.startsWith("@"))) {
    await runOnHost(caller, config, destinations[0]!, work);
    return 0;
  }

  const wrongUsage = new AbortController();
  const signal = AbortSignal.any([caller.signal, wrongUsage.signal]);
  const board = new Board(caller, destinations.length);
  const terminal = { ...caller.terminal, stdout: caller.terminal.stdout && !json, stderr: false };
  const shared = { ...caller, signal, terminal, readStdin: shareStdin(caller) };
  const failed: string[] = [];

  async function visit(name: string): Promise<void> {
    const started = performance.now();
    const held = holdOutput(shared, name, board, json);
    board.start(name);
    const error = await runOnHost(held.caller, config, name, work).then(() => undefined, (error) => error);
    // It would be the same on every host.
    if (statusOf(error) === 2) wrongUsage.abort(error);
    if (signal.aborted) return;
    if (error) failed.push(name);
    const outcome = { name, ...held.take(), error, seconds: Math.round(performance.now() - started) / 1000 };
    board.finish(name, !error, ...(json ? asJson(outcome) : asText(outcome, terminal.stdout && terminal.color)));
  }

  const waiting = destinations.values();
  await Promise.all(Array.from({ length: Math.min(jobs, destinations.length) }, async () => {
    for (const name of waiting) if (!signal.aborted) await visit(name);
  }));
  await board.close();
  signal.throwIfAborted();
  if (failed.length === 0) return 0;
  await caller.printError(notice(`${failed.length} of ${destinations.length} hosts failed: ${failed.join(" ")}`));
  return 1;
}

async function runOnHost(caller: Caller, config: Config, destination: string, work: Work): Promise<void> {
  const target = await resolveTarget(config, destination);
  await using host = await connect(target, { caller, signal: caller.signal });
  await work(caller, host, createScope({ config, hostName: target.name, settings: target.settings, trusted: true }));
}

/** A caller whose output is kept until it is taken, or until a question needs it shown. */
function holdOutput(shared: Caller, name: string, board: Board, json: boolean) {
  let [output, errors] = ["", ""];
  const caller: Caller = {
    ...shared,
    print: (text) => Promise.resolve(void (output += text)),
    printError: (text) => Promise.resolve(void (errors += text)),
    ask(question, options) {
      const about = (output || errors) && heading(name, false) + output + errors;
      if (!json) output = "";
      errors = "";
      return board.ask(`[${name}] ${question}`, options, about);
    },
  };
  return { caller, take: () => ({ output, errors }) };
}

interface HostResult {
  name: string;
  output: string;
  errors: string;
  error: unknown;
  seconds: number;
}

/** For stdout and stderr. Part of an answer is left out, so that it cannot pass for a whole one. */
function asText({ name, output, errors, error }: HostResult, bold: boolean): [string, string] {
  const said = (errors + (error ? report(error) : "")).replace(/^promptssh: /gm, () => `promptssh: ${name}: `);
  return [error ? "" : `${heading(name, bold)}${output}\n`, said];
}

function asJson({ name, output, errors, error, seconds }: HostResult): [string, string] {
  const result = error
    ? { ok: false, error: stripControls(messageOf(error)), hint: error instanceof Failure ? error.hint : undefined }
    : { ok: true, answer: output };
  const notices = errors.split("\n").filter(Boolean).map((line) => line.replace(/^promptssh: /, ""));
  return [`${JSON.stringify({ host: name, ...result, notices, seconds })}\n`, ""];
}

function heading(name: string, bold: boolean): string {
  return bold ? `\x1b[1m==> ${name} <==\x1b[0m\n` : `==> ${name} <==\n`;
}
