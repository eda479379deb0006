// What --undo takes back. A session remembers it. `promptssh run` ends after one call, so it keeps the old lines on disk.
import { createHash } from "node:crypto";
import { diffArrays } from "diff";
import { swallow } from "../../base/debug.ts";
import { Failure, messageOf } from "../../base/failure.ts";
import { makePrivateDirectory, stateDirectory } from "../../config/paths.ts";
import type { Scope } from "../../policy/scope.ts";
import { withoutSecrets } from "../../privacy/redact.ts";
import type { PromptContext } from "../context.ts";

export interface TextChange {
  /** As the user knows it, and with its links followed. */
  readonly name: string;
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

/** The way back for one file. It holds only the lines that were replaced. */
interface Reversal {
  readonly path: string;
  /** The SHA-256 of what was written. */
  readonly written: string;
  /** A positive number keeps that many lines, a negative one drops them, and text is put in. */
  readonly steps: readonly (number | string)[];
}

const inSession = new WeakMap<Scope, readonly Reversal[]>();

export async function rememberChange({ run, tell }: PromptContext, changes: readonly TextChange[]): Promise<void> {
  const { scope } = run;
  const reversals = changes.map(reversalOf);
  if (!scope.trusted) return void inSession.set(scope, reversals);
  // Whatever happens next, an older change must not pass for the last.
  forgetChange({ run });
  if (!scope.config.privacy.history) return;
  const safe = withoutSecrets(scope.config, run.masker, changes.map(({ before }) => before));
  const holdsSecret = reversals.some(({ steps }, index) => {
    const harmless = new Set(linesOf(safe[index]!));
    return steps.some((step) => typeof step === "string" && linesOf(step).some((line) => !harmless.has(line)));
  });
  if (holdsSecret) {
    return await tell("--undo cannot take this back: an old line holds a secret, and secrets are never stored");
  }
  try {
    makePrivateDirectory(`${stateDirectory()}/undo`);
    Deno.writeTextFileSync(fileOf(scope), JSON.stringify(reversals), { mode: 0o600 });
  } catch (error) {
    await tell(`--undo cannot take this back: ${messageOf(error)}`);
  }
}

export function forgetChange({ run: { scope } }: Pick<PromptContext, "run">): void {
  inSession.delete(scope);
  try {
    if (scope.trusted) Deno.removeSync(fileOf(scope));
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) swallow(error);
  }
}

/** `earlierText` is undefined for a file that no longer holds what was written. */
export function lastChange(
  { run: { scope } }: PromptContext,
): { path: string; earlierText(now: string): string | undefined }[] {
  const reversals = scope.trusted ? stored(scope) : inSession.get(scope);
  if (!reversals) {
    throw new Failure("there is no change to take back", {
      hint: scope.trusted
        ? "--undo takes back the last --apply of promptssh run on the same host, unless history is off under [privacy]"
        : "--undo takes back the last --apply of this session",
    });
  }
  return reversals.map(({ path, written, steps }) => ({
    path,
    earlierText(now) {
      if (hashOf(now) !== written) return undefined;
      const lines = linesOf(now);
      let at = 0;
      return steps.map((step) => {
        if (typeof step === "string") return step;
        at += Math.abs(step);
        return step > 0 ? lines.slice(at - step, at).join("") : "";
      }).join("");
    },
  }));
}

function stored(scope: Scope): Reversal[] | undefined {
  try {
    return JSON.parse(Deno.readTextFileSync(fileOf(scope)));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw new Failure(`cannot read the last change from ${fileOf(scope)}: ${messageOf(error)}`);
  }
}

function reversalOf({ path, before, after }: TextChange): Reversal {
  const parts = diffArrays(linesOf(after), linesOf(before), { maxEditLength: 2000 });
  const steps = parts?.map(({ added, removed, value }) =>
    added ? value.join("") : removed ? -value.length : value.length
  );
  return { path, written: hashOf(after), steps: steps ?? [before] };
}

function fileOf({ hostName }: Scope): string {
  return `${stateDirectory()}/undo/${hashOf(hostName).slice(0, 32)}.json`;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
