import { Failure, messageOf } from "../base/failure.ts";
import type { Prompt } from "./file/prompt_file.ts";

/** A whole answer in the prompt's format, or a Failure. `fences` is how many the input had of its own. */
export async function shapeAnswer(prompt: Prompt, answer: string, fences: number): Promise<string> {
  if (prompt.format === "text") return answer;
  const text = prompt.replaces ? fileOf(answer, fences) : codeBlocks(answer)[0] ?? answer;
  if (!/\S/.test(text)) throw new Failure("the model's answer is empty");
  if (prompt.format !== "json") return text;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Failure(`the model's answer is not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".*/s, "")}`);
  }
  if (prompt.outputSchema) (await import("./file/validate.ts")).validate(prompt.outputSchema, value);
  return text.trim();
}

const FENCE = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})[ \t]*(.*)$/s;

function fenceOf(line = ""): { indent: number; mark: string; label: string } | undefined {
  const match = FENCE.exec(line.trimEnd());
  return match ? { indent: match[1]!.length, mark: match[2]!, label: match[3]! } : undefined;
}

/** The contents of each fenced block. Models nest fences of one length, so a labelled fence inside opens a level. */
export function codeBlocks(answer: string): string[] {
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
  return blocks;
}

/** The answer stands for a whole file, so nothing may be dropped on a guess. */
function fileOf(answer: string, fences: number): string {
  const blocks = codeBlocks(answer);
  if (fences === 0) {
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
  if (added <= 0) return answer;
  throw new Failure("the file's own code fences cannot be told from those of the model's answer", {
    hint: "try again",
  });
}

/** As a code block, whatever fences the text has of its own. */
export function fenced(text: string, label = ""): string {
  const fence = "`".repeat((text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}${label}\n${text.replace(/\n$/, "")}\n${fence}\n`;
}

export function countFences(text: string): number {
  return text.match(/^[ \t]*(```|~~~)/gm)?.length ?? 0;
}
