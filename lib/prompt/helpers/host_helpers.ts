// The helpers that reach the caller's machine.
import { Failure, usageFailure } from "../../base/failure.ts";
import { quote } from "../../base/sh.ts";
import { causeOf } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { stripControls } from "../../terminal/controls.ts";
import type { PromptContext, ShownFile } from "../context.ts";
import { FileError } from "../file/place.ts";
import type { ConfigTree } from "./config.ts";
import { type Helper, type HelperCall, isOn, pathsOf, textOf } from "./helpers.ts";
import { media } from "./media.ts";
import type { Queue } from "./queue.ts";
import { EARLIER_INPUT, emptyStdin, LARGE_INPUT, READING_TERMINAL, sayingWhenSlow, stdinHelper } from "./stdin.ts";
import { machine, notes, screen } from "./surroundings.ts";

/** `shown` receives the files that `config` reads. */
export function hostHelpers(job: PromptContext, queue: Queue, shown: ShownFile[]): Record<string, Helper> {
  const text = (script: (path: string) => string, call: HelperCall) => {
    const path = pathOf(call);
    return readFile(job, queue, path, script(shellPath(path)), (bytes) => fileText(job, path, bytes));
  };
  const lines = (command: string): Helper => (call) =>
    text((path) => `${command} -n ${count(call, "lines") ?? 10} ${path}`, call);
  const stdin: Helper = (call) => stdinHelper(job, queue, call);
  return {
    stdin,
    STDIN: stdin,
    cat: (call) => call.args[0] === "-" ? stdin({ ...call, args: [] }) : text((path) => `cat ${path}`, call),
    files: (call) => files(job, queue, call),
    head: lines("head"),
    tail: lines("tail"),
    exec: (call) => exec(job, queue, call),
    env: (call) => env(job, queue, call),
    ask: ({ args }) => queue.inOrder(() => ask(job, textOf(args[0]))),
    digest: (call) => queue.inOrder(() => digest(job, call)),
    screen: (call) => screen(job, count(call, "lines"), call.condition),
    config: (call) => config(job, queue, call, shown),
    check: () => queue.inOrder(() => check(job)),
    machine: () => machine(job),
    notes: () => notes(job),
    media: (call) =>
      media(call, job.run.scope.trusted, (path) => readFile(job, queue, path, `cat ${shellPath(path)}`, (all) => all)),
  };
}

function pathOf({ args, place }: HelperCall): string {
  if (pathsOf(args).length > 1) throw new FileError(place, "this helper reads one file", "{{files}} reads several");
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
  use: (bytes: Uint8Array) => T | Promise<T>,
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

/** The masker hears the name, since every value in a file of credentials is a secret. */
function fileText({ intake, run }: PromptContext, path: string, bytes: Uint8Array): string {
  const text = intake.decode(bytes, path);
  run.masker.expectFile(path, text);
  return text;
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

async function ask(job: PromptContext, question: string): Promise<string> {
  const shown = stripControls(question).replace(/(?<=\S)$/, " ");
  const answer = await job.ask(shown);
  if (answer === undefined) {
    throw new Failure(`no answer to "${question.trim().slice(0, 200)}"`, { hint: "this prompt asks at a terminal" });
  }
  job.run.read("ask", question, job.intake.spendText(answer));
  return answer;
}

async function config(job: PromptContext, queue: Queue, call: HelperCall, shown: ShownFile[]): Promise<string> {
  const paths = pathsOf(call.args);
  const names = paths.filter((path) => path !== "-");
  const loading = import("./config.ts");
  const [piped, tree, { showConfigs, tellOfIncludes }] = await Promise.all([
    !names.length || paths.includes("-")
      ? stdinHelper(job, queue, { ...call, args: [], options: {}, condition: false })
      : undefined,
    queue.inOrder<ConfigTree>(async () =>
      names.length
        ? (await loading).readConfigs(job, names, isOn(call.options.includes ?? true))
        : { files: [], omissions: [] }
    ),
    loading,
  ]);
  if (piped === EARLIER_INPUT) return piped;
  // What is piped may be a part of a file, as from an editor, so nothing is looked for on its account.
  if (piped !== undefined) tree.files.unshift({ name: "-", text: piped, writable: false, isNamed: true });
  shown.push(...tree.files);
  await tellOfIncludes(job, tree);
  // Once the lines that hosts have in common are taken out, no count would be right.
  return showConfigs(tree, isOn(call.options.numbered) && !job.invocation.fleet?.together);
}

async function check(job: PromptContext): Promise<string> {
  const command = job.invocation.check;
  if (command === undefined) return "";
  const { runCheck, showCheck } = await import("./config.ts");
  return showCheck(command, await (job.check.result ??= runCheck(job, command)));
}

/** Each file under its name. */
async function files(job: PromptContext, queue: Queue, { args, options }: HelperCall): Promise<string> {
  function read(path: string): string | Promise<string> {
    const cat = `cat ${shellPath(path)}`;
    if (path === "-") return "(see the input)";
    if (!isOn(options.condense)) return readFile(job, queue, path, cat, (bytes) => fileText(job, path, bytes));
    const isLarge = `[ -f ${shellPath(path)} ] && [ -n "$(find -L ${shellPath(path)} -size +${LARGE_INPUT / 512})" ]`;
    return readFile(job, queue, path, `if ${isLarge}; then printf L; else printf S; ${cat}; fi`, (bytes) => {
      if (bytes[0] === "S".charCodeAt(0)) return fileText(job, path, bytes.subarray(1));
      return digestOf(job, [path], {});
    });
  }
  const paths = pathsOf(args);
  const texts = await Promise.all(paths.map(read));
  return texts.map((text, index) => `<file>\nPath: ${paths[index]}\n\n${text.replace(/\n$/, "")}\n</file>`).join("\n");
}

async function digest(job: PromptContext, call: HelperCall): Promise<string> {
  const paths = pathsOf(call.args).filter((path, _, all) => path !== "-" || all.length > 1);
  const typed = !paths.length && job.caller.terminal.stdin && !job.stdin.isTouched;
  if (typed && call.condition) return "";
  if (typed && job.invocation.continues) return EARLIER_INPUT;
  if (typed) await job.tell(READING_TERMINAL);
  const [grep, since, until] = ["grep", "since", "until"].map((name) => textOf(call.options[name]) || undefined);
  const text = await digestOf(job, paths, {
    tail: count(call, "tail"),
    budget: count(call, "budget"),
    grep,
    since,
    until,
  });
  if (/\S/.test(text) || call.condition) return text;
  const name = paths.join(", ") || "stdin";
  if (grep !== undefined) throw new Failure(`no line of ${name} matches ${grep}`);
  throw paths.length ? new Failure(`${name} is empty`) : emptyStdin();
}

async function digestOf(
  job: PromptContext,
  paths: readonly string[],
  options: { tail?: number; budget?: number; grep?: string; since?: string; until?: string },
): Promise<string> {
  const { digest, DEFAULT_BUDGET } = await import("../../digest/digest.ts");
  const budget = Math.min(options.budget ?? DEFAULT_BUDGET, job.intake.room);
  const read = job.run.read(paths.length ? "file" : "stdin", paths[0]);
  const input = paths.length ? undefined : await job.stdin.take();
  const secretPatterns = job.run.masker.patterns;
  const made = await job.spinner.paused(() =>
    digest(paths, sayingWhenSlow(job), job.host, { ...options, budget, input, secretPatterns, signal: job.signal })
  );
  const { text, summary, files } = made;
  job.intake.digests.push(made);
  for (const { path, bytes } of files) {
    if (path === (paths[0] ?? "stdin")) read.bytes = bytes;
    else job.run.read("file", path, bytes);
  }
  job.intake.spendText(text);
  if (summary) await job.tell(summary);
  return text;
}
