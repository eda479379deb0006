// The credential files that a command may print, so that their values can be masked where no pattern would find them.
// This is a guess from the command's text. It decides nothing about approval.
import { basename, join } from "node:path/posix";
import { type Command, parse, type Word } from "unbash";
import bytesScript from "../../../shell/tools/bytes.sh" with { type: "text" };
import { invoke, pack } from "../../base/pack.ts";
import { quote } from "../../base/sh.ts";
import { capture, type Host } from "../../host/host.ts";
import { isCredentialFile } from "../../privacy/credentials.ts";
import { MayDoMore, type ShellWord } from "../looking/arguments.ts";
import { type InspectOptions, listReads } from "../looking/inspect.ts";
import { type Reads, tryLooking, type Variables } from "../looking/looking.ts";
import { PROGRAMS } from "../looking/programs.ts";
import { decode, isBinary } from "../text.ts";
import type { CredentialFile } from "../types.ts";

const MOST_CHARACTERS = 20_000;
const MOST_FILES = 50;
const MOST_BYTES = 65_536;
const MOST_SECONDS = 20;
/** As in `docker exec -u root app cat`. */
const MOST_WRAPPER_WORDS = 8;
const PRINTS = /^(source|\.|less|more|bat|tee|base64|xxd|od|hexdump|envsubst|yq)$/;
/** These handle a file and show nothing of it, so it need not leave the server. */
const SHOWS_NOTHING =
  /^(ch(mod|own|grp|attr)|setfacl|cp|mv|rm|ln|touch|install|shred|ls|stat|test|\[|ssh(-\w+)?|scp|sftp|rsync|tar)$/;

/** The credential file that a command names and prints, if it only looks, here or behind `sudo`, `docker exec` or such. */
export function credentialFileShownBy(command: string, variables: Variables): string | undefined {
  const wrapper = /^[\w\s./=:@-]*\s/.exec(command)?.[0].split("\n")[0] ?? "";
  const starts = [0, ...[...wrapper.matchAll(/\s+/g)].map(({ 0: gap, index }) => index + gap.length)];
  for (const start of starts.slice(0, MOST_WRAPPER_WORDS)) {
    const looking = tryLooking(command.slice(start), variables);
    if (looking instanceof MayDoMore) continue;
    return [...looking.reads.files.map(({ value }) => value), ...looking.reads.names].find(isCredentialFile);
  }
}

/**
 * What a command may print: all that it gives to a text filter, and the credential files that it names to any other
 * program. Other paths are left alone, since even a look at one can hang, as before `umount -f`.
 */
export function guessReads(line: string, directory: string, variables: Variables): Reads {
  const reads: Reads = { files: [], trees: [], names: [], calls: [] };
  if (line.length > MOST_CHARACTERS) return reads;
  function readsOf(texts: readonly string[]): Reads | undefined {
    const looking = tryLooking(texts.join(" "), variables);
    return looking instanceof MayDoMore ? undefined : looking.reads;
  }
  const asFiles = (texts: readonly string[]) => texts.flatMap((text) => readsOf(["cat", text])?.files ?? []);
  function add(kind: "files" | "trees", words: readonly ShellWord[]): void {
    const inside = (sh: string) => `${quote(directory)}/${sh}`;
    for (const word of words) {
      const { value, glob } = word;
      reads[kind].push(
        value.startsWith("/") ? word : {
          value: join(directory, value),
          glob: glob && { exact: inside(glob.exact), wider: inside(glob.wider) },
        },
      );
    }
  }

  function visit({ name, suffix }: Command): void {
    const words = [name, ...suffix].filter((word): word is Word => word?.type === "Word");
    const texts = words.map(({ text }) => text);
    const names = words.slice(0, MOST_WRAPPER_WORDS).map(({ value }) => basename(value));
    if (names[0] === "cd") {
      const [{ value } = { value: "." }] = asFiles(texts.slice(1));
      return void (directory = value.startsWith("/") ? value : join(directory, value));
    }
    const at = names.findIndex((name, at) => (at === 0 && PRINTS.test(name)) || isFilter(name));
    if (at >= 0) {
      const known = readsOf(texts.slice(at));
      add("files", known?.files ?? asFiles(texts.slice(at + 1)));
      add("trees", known?.trees ?? []);
    }
    if (names.some((name) => SHOWS_NOTHING.test(name))) return;
    // A name may be inside an option or a script, as in --env-file=.env or open('.env').
    const pieces = words.flatMap(({ value }) => value.match(/[\w./~+-]+/g) ?? []);
    add("files", asFiles(pieces.filter((piece) => /[./]/.test(piece) && isCredentialFile(piece))));
  }
  // The parser's nodes are lazy, and give all their fields only as JSON.
  JSON.stringify(parse(line), (_, node) => {
    if (node?.type === "Command") visit(node);
    if (node?.operator === "<" && node.target) add("files", asFiles([node.target.text]));
    return node;
  });
  return reads;
}

function isFilter(name: string): boolean {
  const { operands } = PROGRAMS.get(name) ?? {};
  return operands === "files" || operands === "trees";
}

/** Takes one round trip, and one more if there are any. `alone` tells that the command reads no other file. */
export async function fetchCredentialFiles(
  host: Host,
  reads: Reads,
  options: InspectOptions,
): Promise<{ files: CredentialFile[]; alone: boolean }> {
  const { files: pairs, inTrees } = await listReads(host, reads, options);
  const named = pairs.map((names) => names.find(isCredentialFile));
  const paths = [...new Set([...named.filter((path) => path !== undefined), ...inTrees.filter(isCredentialFile)])]
    .slice(0, MOST_FILES);
  if (paths.length === 0) return { files: [], alone: false };

  const mark = crypto.randomUUID();
  const first = invoke("_ps_first_bytes", MOST_BYTES);
  const steps = paths.map((path) => `[ ! -f ${quote(path)} ] || ${first} <${quote(path)}; printf ${mark}`);
  const { output } = await capture(host, [pack(bytesScript), ...steps].join("\n"), {
    limit: 2 * MOST_BYTES * paths.length,
    signal: AbortSignal.any([options.signal, AbortSignal.timeout(MOST_SECONDS * 1000)]),
  });
  const texts = decode(output).split(mark).map((text) => isBinary(text) ? "" : text);
  return {
    files: paths.map((path, at) => ({ path, text: texts[at] ?? "", inTree: !named.includes(path) })),
    alone: inTrees.length === 0 && !named.includes(undefined),
  };
}
