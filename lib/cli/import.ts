import { Buffer } from "node:buffer";
import { type Caller, Overflow } from "../caller/caller.ts";
import { loadConfig } from "../config/config.ts";
import { importHosts } from "../manage/import_hosts.ts";
import { findPromptcmd, importConfig, importDirectory, importPrompts, isDirectory } from "../manage/import_prompts.ts";
import { Importer } from "../manage/importer.ts";
import { decodeText, MAX_FILE_BYTES, type Source, sourceOf } from "../prompt/source.ts";
import { Failure, usageFailure } from "../ui/failure.ts";
import { parseOptions } from "./options.ts";

const HELP = `Usage: promptssh import [SOURCE…] [--name NAME] [--enable] [--force] [--dry]

Shows what each prompt would run and read, and copies it to your prompts. A SOURCE is one of:

  FILE.prompt       a prompt, with the partials beside it that it uses; - is stdin
  DIRECTORY         its prompts, those in its prompts/, and its config.toml
  promptcmd         promptcmd's setup on this machine (the default)
  ssh-remote.json   pi-local2ssh's hosts, which are added to config.toml

  --name NAME   the name for a single prompt
  --enable      also make each prompt a command on this machine
  --force       replace files without asking; the old ones are kept as .bak
  --dry         only show
`;

const OPTIONS = {
  name: { type: "string" },
  enable: { type: "boolean", short: "e" },
  force: { type: "boolean", short: "f" },
  dry: { type: "boolean" },
} as const;

export async function main(caller: Caller): Promise<number | void> {
  const { values, positionals } = parseOptions("import", caller.args, OPTIONS, Infinity);
  if (values.help) return await caller.print(HELP);
  const { name, force = false, dry = false } = values;
  if (name !== undefined && (positionals.length !== 1 || isDirectory(positionals[0]!))) {
    throw usageFailure("--name needs one prompt file");
  }
  if (name === undefined && positionals.includes("-")) throw usageFailure("a prompt from stdin needs --name");
  const importer = new Importer(caller, { force, dry });
  const enables = values.enable ?? enablesByDefault();

  for (const word of positionals.length ? positionals : ["promptcmd"]) {
    await importer.attempt(async () => {
      if (isDirectory(word)) return importDirectory(importer, word.replace(/(?<=.)\/+$/, ""), enables);
      if (word === "promptcmd") return importDirectory(importer, findPromptcmd(), enables);
      const source = word === "-" ? await fromStdin(caller) : sourceOf(word.includes("/") ? word : `./${word}`);
      if (/\.json$/i.test(word)) return importHosts(importer, word, source.text);
      if (/\.toml$/i.test(word)) return importConfig(importer, word, source.text);
      await importPrompts(importer, [() => ({ ...source, name: name ?? source.name })], enables);
    });
  }
  return importer.failed ? 1 : 0;
}

function enablesByDefault(): boolean {
  try {
    return loadConfig().import.enable ?? false;
  } catch {
    // The import may be what replaces a broken config.
    return false;
  }
}

async function fromStdin(caller: Caller): Promise<Source> {
  const chunks: Buffer[] = [];
  await caller.readStdin({ limit: MAX_FILE_BYTES, onData: (chunk) => void chunks.push(Buffer.from(chunk)) })
    .catch((error) => Promise.reject(error instanceof Overflow ? new Failure("a prompt file is at most 4 MB") : error));
  const text = decodeText(Buffer.concat(chunks), "stdin");
  // A download that failed must not replace a prompt.
  if (!text.trim()) throw new Failure("stdin is empty");
  return { name: "", file: "stdin", text };
}
