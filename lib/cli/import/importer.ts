import type { Caller } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { makePrivateDirectory } from "../../config/paths.ts";
import { stripControls } from "../../terminal/controls.ts";
import { report } from "../../terminal/report.ts";

export interface ImportOptions {
  /** Replace without asking. */
  readonly force: boolean;
  /** Only show what would be done. */
  readonly dry: boolean;
}

/** Writes what is imported, and goes on after a fault so that one bad file does not hold up the rest. */
export class Importer {
  failed = false;

  constructor(private readonly caller: Caller, readonly options: ImportOptions) {}

  say(line: string): Promise<void> {
    return this.caller.print(`${stripControls(line)}\n`);
  }

  async attempt(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.caller.signal.throwIfAborted();
      this.failed = true;
      await this.caller.printError(report(error));
    }
  }

  /** Gives what became of it, or throws if another file stays in its place. What it replaces is kept as `.bak`. */
  async put(path: string, text: string): Promise<string> {
    const old = await Deno.readTextFile(path).catch((error) => {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    });
    if (old === text) return `${path} is the same already`;
    if (this.options.dry) return `would ${old === undefined ? "write" : "replace"} ${path}`;
    if (old !== undefined && !this.options.force && !await this.#confirm(`Replace ${path}? [y/N] `)) {
      throw new Failure(`${path} exists, and was left as it is`, { hint: "--force replaces it" });
    }
    const kept = old === undefined ? "" : `; the old one is ${keepCopy(path)}`;
    writeWhole(path, text);
    return `wrote ${path}${kept}`;
  }

  async #confirm(question: string): Promise<boolean> {
    return this.caller.terminal.stdin && /^\s*y(es)?\s*$/i.test(await this.caller.ask(question) ?? "");
  }
}

function keepCopy(path: string): string {
  for (let number = 0;; number++) {
    const copy = `${path}.bak${number || ""}`;
    try {
      Deno.writeFileSync(copy, Deno.readFileSync(path), { createNew: true, mode: 0o600 });
      return copy;
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    }
  }
}

/** An open session never reads half of it, and a link into the user's dotfiles stays a link. */
export function writeWhole(path: string, text: string): void {
  makePrivateDirectory(path.slice(0, path.lastIndexOf("/")));
  let real = path;
  try {
    real = Deno.realPathSync(path);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
  const staged = Deno.makeTempFileSync({ dir: real.slice(0, real.lastIndexOf("/")), prefix: ".import" });
  Deno.writeTextFileSync(staged, text);
  Deno.renameSync(staged, real);
}
