// The helpers that reach the caller's machine.
import { Buffer } from "node:buffer";
import { Failure, usageFailure } from "../../base/failure.ts";
import { quote } from "../../base/sh.ts";
import { causeOf } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { stripControls } from "../../terminal/controls.ts";
import type { PromptContext } from "../context.ts";
import { FileError } from "../file/place.ts";
import { type Helper, type HelperCall, textOf } from "./helpers.ts";
import { media } from "./media.ts";
import type { Queue } from "./queue.ts";

const EARLIER_INPUT = "(no new input: see the earlier messages)";
const READING_TERMINAL = "reading from the terminal: end with Ctrl-D, or see --help";

export function hostHelpers(job: PromptContext, queue: Queue): Record<string, Helper> {
  const text = (script: (path: string) => string, call: HelperCall) => {
    const path = pathOf(call);
    return readFile(job, queue, path, script(shellPath(path)), (bytes) => job.intake.decode(bytes, path));
  };
  const lines = (command: string): Helper => (call) =>
    text((path) => `${command} -n ${count(call, "lines") ?? 10} ${path}`, call);
  const stdin: Helper = (call) => readStdin(job, queue, call);
  return {
    stdin,
    STDIN: stdin,
    cat: (call) => call.args[0] === "-" ? stdin({ ...call, args: [] }) : text((path) => `cat ${path}`, call),
    head: lines("head"),
    tail: lines("tail"),
    exec: (call) => exec(job, queue, call),
    env: (call) => env(job, queue, call),
    ask: ({ args }) => queue.inOrder(() => ask(job, textOf(args[0]))),
    digest: (call) => queue.inOrder(() => digest(job, call)),
    media: (call) =>
      media(call, job.run.scope.trusted, (path) => readFile(job, queue, path, `cat ${shellPath(path)}`, (all) => all)),
  };
}

function pathOf({ args, place }: HelperCall): string {
  const path = textOf(args[0]);
  if (!path) throw new FileError(place, "the path to read is empty", "an input that it needs may not have been given");
  return path;
}

function count({ options }: HelperCall, name: string): number | undefined {
  const text = textOf(options[name]).trim();
  if (/^\d{0,15}$/.test(text)) return text ? Number(text) : undefined;
  throw usageFailure(`${name} must be a whole number, 0 or more, not "${text.slice(0, 40)}"`);
}

function readFile<T>(
  job: PromptContext,
  queue: Queue,
  path: string,
  script: string,
  use: (bytes: Uint8Array) => T,
): Promise<T> {
  return queue.command({
    host: job.host,
    script: `LC_ALL=C; export LC_ALL; ${script}`,
    mayFail: false,
    finish({ status, output }) {
      job.run.read("file", path, status ? 0 : output.length);
      if (status) throw new Failure(`cannot read ${path}: ${causeOf({ status, errors: lastLines(output, 1) })}`);
      return use(output);
    },
  });
}

function lastLines(output: Uint8Array, lines: number): string {
  return new TextDecoder().decode(output.subarray(-1000)).trim().split("\n").slice(-lines).join("\n");
}

function exec(job: PromptContext, queue: Queue, { args, options, place }: HelperCall): Promise<string> {
  if (args.includes(undefined)) throw new FileError(place, "an argument of exec is a variable that no input declares");
  const argv = args.flat().map(textOf);
  const [command = ""] = argv;
  if (!/^[^-]/.test(command)) throw new FileError(place, `exec cannot run "${command}"`);
  const mayFail = options.check === false || options.check === "false";
  return queue.command({
    host: job.host,
    // `exec` finds only programs, never a builtin such as `eval`.
    script: `exec ${quote(...argv)}`,
    mayFail,
    finish({ status, output }) {
      job.run.read("command", commandLine(argv), output.length);
      if (status === 0 || mayFail) return job.intake.decode(output, `the output of ${command}`);
      const said = lastLines(output, 5);
      if (status !== 127 || !/not found$|No such file or directory$/.test(said) || !said.includes(command)) {
        // The log holds no input, and the end of an output may be the unrecognisable end of a secret.
        const failed = job.run.error = `${command} exited with status ${status}`;
        throw new Failure(`${failed}${said && `: ${said}`}`);
      }
      const hint = /\s/.test(command) ? `exec takes each word on its own: {{exec "ls" "-l"}}` : undefined;
      throw new Failure(`${command}: command not found on ${job.host.name}`, { hint });
    },
  });
}

/** For people to read. */
export function commandLine(argv: readonly string[]): string {
  return argv.map((word) => /^[\w<>@%+=:,./-]+$/.test(word) ? word : quote(word)).join(" ");
}

function env(job: PromptContext, queue: Queue, { args, place }: HelperCall): Promise<string> {
  const name = textOf(args[0]);
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new FileError(place, `"${name.slice(0, 40)}" is not a variable's name`);
  return queue.command({
    host: job.plainHost,
    script: `[ "\${${name}+set}" ] && printf %s "$${name}"`,
    mayFail: true,
    finish({ status, output }) {
      job.run.read("env", name, output.length);
      return status ? textOf(args[1]) : job.intake.decode(output, name);
    },
  });
}

/** Arguments are printed before the input, as promptcmd does. */
function readStdin(job: PromptContext, queue: Queue, { args, condition }: HelperCall): string | Promise<string> {
  const { caller, intake } = job;
  const typed = caller.terminal.stdin && !intake.hasReadStdin;
  if (typed && condition) return "";
  if (typed && job.invocation.continues) return EARLIER_INPUT;
  const fromTerminal = () =>
    job.spinner.paused(async () => {
      if (!intake.hasReadStdin) await job.tell(READING_TERMINAL);
      return await intake.stdin();
    });
  return (typed ? queue.inOrder(fromTerminal) : queue.alongside(intake.stdin())).then((bytes) => {
    const text = intake.decode(bytes, "stdin");
    if (/\S/.test(text)) return args.map(textOf).join("") + text;
    if (condition) return "";
    throw emptyStdin();
  });
}

function emptyStdin(): Failure {
  return new Failure("stdin is empty", {
    hint: "the command before may have failed, or written only to stderr: add 2>&1",
  });
}

async function ask(job: PromptContext, question: string): Promise<string> {
  const shown = stripControls(question).replace(/(?<=\S)$/, " ");
  const answer = await job.ask(shown);
  if (answer === undefined) {
    throw new Failure(`no answer to "${question.trim().slice(0, 200)}"`, { hint: "this prompt asks at a terminal" });
  }
  const bytes = Buffer.byteLength(answer);
  job.run.read("ask", question, bytes);
  job.intake.spend(bytes);
  return answer;
}

async function digest(job: PromptContext, call: HelperCall): Promise<string> {
  const { intake } = job;
  const path = textOf(call.args[0]).replace(/^-$/, "") || undefined;
  const typed = path === undefined && job.caller.terminal.stdin && !intake.hasReadStdin;
  if (typed && call.condition) return "";
  if (typed && job.invocation.continues) return EARLIER_INPUT;
  const [tail, grep] = [count(call, "tail"), textOf(call.options.grep) || undefined];
  const { digest, DEFAULT_BUDGET } = await import("../../digest/digest.ts");
  const budget = Math.min(count(call, "budget") ?? DEFAULT_BUDGET, intake.room);
  const read = job.run.read(path === undefined ? "stdin" : "file", path);
  const input = path === undefined ? await intake.takeStdin() : undefined;
  const { text, summary, bytes } = await job.spinner.paused(async () => {
    if (typed) await job.tell(READING_TERMINAL);
    return await digest(path, job.caller, job.host, { tail, grep, budget, input, signal: job.signal });
  });
  read.bytes = bytes;
  intake.spend(Buffer.byteLength(text));
  if (summary) await job.tell(summary);
  if (/\S/.test(text) || call.condition) return text;
  if (grep !== undefined) throw new Failure(`no line of ${path ?? "stdin"} matches ${grep}`);
  throw path === undefined ? emptyStdin() : new Failure(`${path} is empty`);
}
