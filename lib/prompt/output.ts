import { Failure, messageOf } from "../base/failure.ts";
import type { Run } from "../policy/run.ts";
import { withoutSecrets } from "../privacy/redact.ts";
import type { Prompt } from "./file/prompt_file.ts";

const REFUSAL =
  /^\W*(I['’]m (sorry|afraid|unable|not able)|I am (sorry|afraid|unable|not able)|I (can['’]?t|cannot|can not|won['’]t|will not|apologi[sz]e|don['’]t|do not|need)|sorry\b|unfortunately\b|as an AI\b)/i;

/** A whole answer in the prompt's format, or a Failure. `original` is the file that it replaces, if it does. */
export async function shapeAnswer(prompt: Prompt, answer: string, original = ""): Promise<string> {
  if (prompt.format === "text") return answer;
  const text = prompt.replaces ? fileOf(answer, original) : wholeBlocks(answer)[0] ?? answer;
  if (prompt.format !== "json" && text === answer && REFUSAL.test(answer) && !REFUSAL.test(original)) {
    throw new Failure(`the model declined: ${excerpt(answer)}`);
  }
  if (!/\S/.test(text)) throw new Failure("the model's answer is empty");
  if (prompt.format !== "json") return prompt.format === "command" ? commandIn(text) : text;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Failure(`the model's answer is not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".*/s, "")}`);
  }
  if (prompt.outputSchema) (await import("./file/validate.ts")).validate(prompt.outputSchema, value);
  return text.trim();
}

/** Without the prompt sign, the sentence or the tags that a model may put around it. */
function commandIn(answer: string): string {
  const text = /^<(\w+)>\n([^]*\n)<\/\1>$/.exec(answer.trim())?.[2] ?? answer;
  const quoted = /^(?:[A-Z][a-z]+ [^`\n=]*)?`([^`\n]+)`(?:[ ,][^`\n]*)?[.:]?$/.exec(text.trim())?.[1];
  return (quoted ?? text).replace(/^\$ /, "");
}

const FENCE = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})[ \t]*(.*)$/s;

function fenceOf(line = ""): { indent: number; mark: string; label: string } | undefined {
  const match = FENCE.exec(line.trimEnd());
  return match ? { indent: match[1]!.length, mark: match[2]!, label: match[3]! } : undefined;
}

/** The contents of each fenced block. Models nest fences of one length, so a labelled fence inside opens a level. */
export function codeBlocks(answer: string): string[] {
  return scanFences(answer).blocks;
}

/** The same, for an answer that goes to a program or a file, where the first half of a block could do harm. */
export function wholeBlocks(answer: string): string[] {
  const { blocks, isClosed } = scanFences(answer);
  if (isClosed) return blocks;
  throw new Failure("the model's answer ends inside a code block, so it may be only a part", { hint: "try again" });
}

function scanFences(answer: string): { blocks: string[]; isClosed: boolean } {
  const blocks: string[] = [];
  let open: ReturnType<typeof fenceOf>;
  let depth = 0;
  for (const line of answer.split(/(?<=\n)/)) {
    const fence = fenceOf(line);
    if (!open) {
      if ((open = fence)) blocks.push("");
      continue;
    }
    if (fence?.mark.startsWith(open.mark) && (depth += fence.label ? 1 : -1) < 0) [open, depth] = [undefined, 0];
    else blocks[blocks.length - 1] += line.replace(new RegExp(`^ {0,${open.indent}}`), "");
  }
  return { blocks, isClosed: !open };
}

/** The answer stands for a whole file, so nothing may be dropped on a guess. */
function fileOf(answer: string, original: string): string {
  const fences = countFences(original);
  if (fences === 0) {
    const blocks = wholeBlocks(answer);
    if (blocks.length === 0 && isTalkAbout(original, answer)) throw notAFile(answer);
    if (blocks.length < 2) return blocks[0] ?? answer;
    throw new Failure(`the model answered with ${blocks.length} code blocks in place of one file`, {
      hint: "try again",
    });
  }
  const added = countFences(answer) - fences;
  const lines = answer.trim().split(/(?<=\n)/);
  const [first, last] = [fenceOf(lines[0]), fenceOf(lines.at(-1))];
  const wrapped = lines.length > 1 && first && last?.mark === first.mark && !last.label;
  if (wrapped && added !== 0) return lines.slice(1, -1).join("");
  if (added <= 0 && isTalkAbout(original, answer)) throw notAFile(answer);
  if (added <= 0) return answer;
  throw new Failure("the file's own code fences cannot be told from those of the model's answer", {
    hint: "try again",
  });
}

/** A few sentences that have no line in common with a file which is no such text itself. */
function isTalkAbout(file: string, answer: string): boolean {
  const linesOf = (text: string) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  const isSentence = (line: string) => line.length < 2000 && /^\p{L}[^=]* [^=]*[.!?。]$/u.test(line);
  const [own, said] = [new Set(linesOf(file)), linesOf(answer)];
  const isProse = own.size <= said.length * 2 && [...own].some(isSentence);
  return own.size > 0 && !isProse && said.length < 5 && said.every((line) => isSentence(line) && !own.has(line));
}

export function notAFile(answer: string): Failure {
  if (!/\S/.test(answer)) return new Failure("the model's answer is empty");
  return new Failure(`the model did not answer with a file: ${excerpt(answer)}`);
}

/** An error may end by quoting the answer, whose secrets are restored. It goes to stderr, and so to cron's mail or CI's log. */
export function withSafeQuotation({ scope, masker }: Run, error: unknown, answer: string): unknown {
  if (!(error instanceof Failure)) return error;
  const [, cause, quotation] = /^(.*?): (".*")$/s.exec(error.message) ?? [];
  const safe = withoutSecrets(scope.config, masker, [answer])[0]!;
  if (!quotation || safe.includes(quotation.slice(1, -1))) return error;
  error.message = quotation === excerpt(answer) ? `${cause}: ${excerpt(safe)}` : cause!;
  return error;
}

function excerpt(answer: string): string {
  const line = answer.trim().replace(/\s+/g, " ");
  return `"${line.length > 400 ? `${line.slice(0, 400)}…` : line}"`;
}

/** As a code block, whatever fences the text has of its own. */
export function fenced(text: string, label = ""): string {
  const fence = "`".repeat((text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}${label}\n${text.replace(/\n$/, "")}\n${fence}\n`;
}

function countFences(text: string): number {
  return text.match(/^[ \t]*(```|~~~)/gm)?.length ?? 0;
}
