// The `config` and `check` helpers: configuration files with all that they include, and what their validator says.
import { Buffer, isUtf8 } from "node:buffer";
import configScript from "../../../shell/prompt/config.sh" with { type: "text" };
import locateScript from "../../../shell/tools/locate.sh" with { type: "text" };
import { Failure } from "../../base/failure.ts";
import { matchesGlob } from "../../base/glob.ts";
import { assign, invoke, pack } from "../../base/pack.ts";
import { plural } from "../../base/units.ts";
import { fileFailure, STATUS } from "../../host/files.ts";
import { capture, causeOf, takeFields } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { changeFiles, type CheckResult } from "../../host/write.ts";
import { isCredentialFile } from "../../privacy/credentials.ts";
import { stripControls } from "../../terminal/controls.ts";
import type { PromptContext, ShownFile } from "../context.ts";
import { type ConfigText, escapePattern, type Include, includesOf } from "./includes.ts";

/** About 64,000 tokens, for all the included files together. */
const INCLUDED_BYTES = 256 * 1024;
const INCLUDED_FILES = 200;
const MOST_DIRECTIVES = 1000;
const DEEPEST = 8;
const LISTED = 10;
const HEADER_BYTES = 16_384;

/** One record of shell/prompt/config.sh. */
interface Sent {
  readonly name: string;
  readonly status: number;
  readonly output: Buffer;
}

export interface ConfigTree {
  readonly files: ShownFile[];
  /** For the model and the user: what is included and was not read, and why. */
  readonly omissions: string[];
}

/** Reads the named files, and then their includes, each level in one round trip. */
export async function readConfigs(
  job: PromptContext,
  names: readonly string[],
  withIncludes: boolean,
): Promise<ConfigTree> {
  const tree: ConfigTree = { files: [], omissions: [] };
  const { intake } = job;
  const calls = names.map((name) => invoke("_ps_send_named", shellPath(name), intake.room));
  const records = await send(job, calls, intake.room + names.length * HEADER_BYTES, names.length);
  for (const [index, record] of records.entries()) {
    const file = namedFile(job, names[index]!, record);
    if (!file.path || !tree.files.some(({ path }) => path === file.path)) tree.files.push(file);
  }
  if (!withIncludes) return tree;

  const mentioned = (await job.check.result)?.output.match(/\/[\w@%+=./-]*\w/g) ?? [];
  const room = { bytes: Math.min(INCLUDED_BYTES, intake.room), files: INCLUDED_FILES };
  let level = tree.files.flatMap((file) => file.path ? [{ file: file as ConfigText, main: file as ConfigText }] : []);
  const asked = new Set<string>();
  for (let depth = 0; depth < DEEPEST; depth++) {
    const includes = level.flatMap(({ file, main }) => includesOf(file, main).map((include) => ({ ...include, main })))
      .filter(({ patterns }) => asked.size < MOST_DIRECTIVES && !asked.has(`${patterns}`) && asked.add(`${patterns}`));
    if (!includes.length) break;
    level = await readIncludes(job, [...blamed(includes, mentioned), ...includes], room, tree);
  }
  return tree;
}

type IncludeOf = Include & { readonly main: ConfigText };

/** Of hundreds of sites, those that the validator names must not be the ones that are left out. */
function blamed(includes: readonly IncludeOf[], mentioned: readonly string[]): IncludeOf[] {
  return [...new Set(mentioned)].slice(0, LISTED).flatMap((path) => {
    const covers = (pattern: string) =>
      [pattern, `${pattern.replace(/\/$/, "")}/*`].some((each) =>
        each.split("/").length === path.split("/").length && matchesGlob(each, path)
      );
    const include = includes.find(({ patterns }) => patterns.some(covers));
    return include ? [{ patterns: [escapePattern(path)], main: include.main }] : [];
  });
}

async function readIncludes(
  job: PromptContext,
  includes: readonly IncludeOf[],
  room: { bytes: number; files: number },
  { files, omissions }: ConfigTree,
): Promise<{ file: ConfigText; main: ConfigText }[]> {
  const calls = [
    assign({ _ps_files_left: room.files, _ps_largest_include: room.bytes }),
    ...includes.map(({ patterns }) => invoke("_ps_send_include", ...patterns.map(shellPath))),
  ];
  const records = await send(job, calls, (INCLUDED_FILES + 1) * (room.bytes + HEADER_BYTES), includes.length);
  const added: { file: ConfigText; main: ConfigText }[] = [];
  let [index, matches] = [0, 0];
  for (const record of records) {
    const { written, main } = includes[index] ?? includes.at(-1)!;
    if (!record.name) {
      if (!matches && written) omissions.push(`${written} (${written.includes("$") ? "has a variable" : "not found"})`);
      [index, matches] = [index + 1, 0];
      continue;
    }
    matches++;
    const name = record.name.replace(/^\.\/(?![-~])/, "");
    const { fields: [path = "", writable, stamp], rest } = takeFields(record.output, 3);
    if (files.some((file) => file.name === name || record.status === 0 && file.path === path)) continue;
    const reason = reasonToOmit(record, path, stamp ? rest : undefined, room.bytes);
    if (reason) {
      if (!omissions.includes(`${name} (${reason})`)) omissions.push(`${name} (${reason})`);
      continue;
    }
    room.bytes -= rest.length;
    room.files--;
    job.intake.spend(rest.length);
    job.run.read("file", name, rest.length);
    const file = { name, path, text: rest.toString(), writable: writable === "yes", isNamed: false };
    files.push(file);
    added.push({ file, main });
  }
  return added;
}

function reasonToOmit(record: Sent, path: string, content: Buffer | undefined, room: number): string | undefined {
  const { name, status, output } = record;
  if (status === STATUS.denied) return "permission denied";
  if (status === STATUS.tooLarge) return "too much to send";
  if (status !== 0) return causeOf({ status, errors: output.toString() });
  if (!content) return "a link that leads nowhere";
  // Whoever may edit a configuration file must not get /etc/shadow sent, or rewritten, by including it.
  if (isCredentialFile(name) || isCredentialFile(path)) return "holds credentials";
  if (!isUtf8(output) || content.includes(0)) return "not UTF-8 text";
  return content.length > room ? "too much to send" : undefined;
}

function namedFile({ intake, run }: PromptContext, name: string, { status, output }: Sent): ShownFile {
  const { fields: [path, writable, stamp], rest } = takeFields(output, 3);
  run.read("file", name, status || !stamp ? 0 : rest.length);
  if (status === STATUS.tooLarge) throw intake.tooLarge();
  if (status || !stamp) {
    throw fileFailure("read", name, { status: status || STATUS.missing, errors: output.toString() });
  }
  intake.spend(rest.length);
  // Decoded, a name that is not UTF-8 would name another file.
  const isWritable = writable === "yes" && !path!.includes("\ufffd");
  const text = intake.decode(rest, name);
  for (const each of new Set([name, path!])) run.masker.expectFile(each, text.replace(/^\ufeff/, ""));
  return { name, path: path || undefined, text, writable: isWritable, isNamed: true };
}

/** `answers` is how many of the calls must be answered. */
async function send(job: PromptContext, calls: readonly string[], limit: number, answers: number): Promise<Sent[]> {
  const mark = crypto.randomUUID();
  const prelude = `LC_ALL=C; export LC_ALL\n${pack(locateScript, configScript)}\n${assign({ _ps_record_mark: mark })}`;
  const result = await job.spinner.paused(() =>
    capture(job.host, prelude + calls.join("\n"), { limit, signal: job.signal }).catch(job.intake.rethrow)
  );
  const records: Sent[] = [];
  for (let rest = result.output, end; (end = rest.indexOf(mark)) >= 0;) {
    const { fields: [trailer = ""], rest: next } = takeFields(rest.subarray(end + mark.length), 1);
    records.push({ name: trailer.slice(3), status: Number(trailer.slice(0, 3) || 1), output: rest.subarray(0, end) });
    rest = next;
  }
  if (result.status === 0 && records.length >= answers) return records;
  throw new Failure(`the reading of the files on ${job.host.name} was cut off: ${causeOf(result)}`);
}

/** The text for the model. messages.ts puts in the numbers that `lines` asks for. */
export function showConfigs({ files, omissions }: ConfigTree, numbered: boolean): string {
  const shown = files.map(({ name, text, isNamed }) => {
    const body = text.replace(/^\ufeff/, "").replace(/(?<=[^\n])$/, "\n");
    const heading = name === "-" ? "" : isNamed ? `The file is ${name}.\n\n` : `It includes ${name}.\n\n`;
    return `${heading}${describeStyle(text)}<config${
      numbered ? ` lines="${body.split("\n").length - 1}"` : ""
    }>\n${body}</config>`;
  });
  return [...shown, ...omissions.length ? [`Included, but not shown: ${listed(omissions)}`] : []].join("\n\n");
}

/** What a model cannot see in the text, though it is enough to break a script, a crontab or nginx.conf. */
function describeStyle(text: string): string {
  const traits = [
    text.startsWith("\ufeff") && "a byte order mark",
    text.includes("\r\n") && `CRLF line ends${/(?<!\r)\n/.test(text) ? " on some lines" : ""}`,
    /[^\n\ufeff]/.test(text.slice(-1)) && "no line break after its last line",
  ].filter(Boolean);
  return traits.length ? `The file has ${traits.join(", and ")}.\n\n` : "";
}

export function listed(names: readonly string[]): string {
  const more = names.length > LISTED ? `, and ${names.length - LISTED} more` : "";
  return names.slice(0, LISTED).join(", ") + more;
}

export async function tellOfIncludes(job: PromptContext, { files, omissions }: ConfigTree): Promise<void> {
  const included = files.filter(({ isNamed }) => !isNamed).map(({ name }) => name);
  if (included.length) await job.tell(`also read ${plural(included.length, "included file")}: ${listed(included)}`);
  if (!omissions.length) return;
  const needsRoot = !job.invocation.sudo && omissions.some((each) => each.endsWith("(permission denied)"));
  await job.tell(`included, but not read: ${listed(omissions)}${needsRoot ? "; --sudo would read as root" : ""}`);
}

/** Runs `--check` on the files as they are. */
export async function runCheck(job: PromptContext, command: string): Promise<CheckResult> {
  const result = (await job.spinner.paused(() => changeFiles(job.host, [], { check: command, signal: job.signal })))!;
  const output = stripControls(result.output);
  job.run.read("command", command, job.intake.spendText(output));
  const program = command.trim().split(/\s/)[0]!;
  if (result.status === 127 && [": not found", ": command not found"].some((end) => output.includes(program + end))) {
    throw new Failure(`the check cannot run: ${program} is not found on ${job.host.name}`, {
      hint: job.invocation.sudo ? "give its whole path" : "give its whole path, or add --sudo if it is root's program",
    });
  }
  return { status: result.status, output };
}

export function showCheck(command: string, { status, output }: CheckResult): string {
  return `$ ${command}\n${output.trim() ? `${output.trimEnd()}\n` : ""}[exit status ${status}]`;
}
