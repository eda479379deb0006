import { Buffer } from "node:buffer";
import { readUsage, type Usage } from "../../args/usage.ts";
import { type Caller, Overflow } from "../../base/caller.ts";
import { swallow } from "../../base/debug.ts";
import { Failure, usageFailure } from "../../base/failure.ts";
import { loadConfig } from "../../config/config.ts";
import { decodeText, MAX_FILE_BYTES, type Source, sourceOf } from "../../prompt/file/source.ts";
import { importHosts } from "./hosts.ts";
import { Importer } from "./importer.ts";
import { findPromptcmd, importConfig, importDirectory, importPrompts, isDirectory } from "./prompts.ts";

const USAGE: Usage = {
  line: "import [SOURCE…] [OPTIONS]",
  about: `Shows what each prompt would run and read, and copies it to your prompts. A SOURCE is one of:

  FILE.prompt      a prompt, with the partials beside it that it uses; - is stdin
  DIRECTORY        its prompts, those in its prompts/, and its config.toml
  promptcmd        promptcmd's setup on this machine (the default)
  ssh-remote.json  pi-local2ssh's hosts, which are added to config.toml`,
  flags: [
    { name: "name", type: "string", description: "The name for a single prompt" },
    { name: "enable", short: "e", type: "boolean", description: "Also make each prompt a command on this machine" },
    { name: "force", short: "f", type: "boolean", description: "Replace files without asking, and keep them as .bak" },
    { name: "dry", type: "boolean", description: "Only show" },
  ],
  words: [0, Infinity],
};

export async function main(caller: Caller): Promise<number | void> {
  const given = await readUsage(caller, USAGE);
  if (!given) return;
  const { flags, words } = given;
  const name = flags.name as string | undefined;
  if (name !== undefined && (words.length !== 1 || isDirectory(words[0]!))) {
    throw usageFailure("--name needs one prompt file");
  }
  if (name === undefined && words.includes("-")) throw usageFailure("a prompt from stdin needs --name");
  const importer = new Importer(caller, { force: flags.force === true, dry: flags.dry === true });
  const enables = flags.enable as boolean | undefined ?? enablesByDefault();

  for (const word of words.length ? words : ["promptcmd"]) {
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
  } catch (error) {
    // The import may be what replaces a broken config.
    swallow(error);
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
