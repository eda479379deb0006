// Asks a model for the new text of files, and prints it. apply.ts writes it.
import { Failure } from "../../base/failure.ts";
import { callModel } from "../../model/gateway.ts";
import type { Message, ModelRequest } from "../../model/types.ts";
import { findSecrets } from "../../privacy/find.ts";
import { withoutSecrets } from "../../privacy/redact.ts";
import type { PromptContext, ShownFile } from "../context.ts";
import type { Prompt } from "../file/prompt_file.ts";
import { shapeAnswer, withSafeQuotation } from "../output.ts";
import { BadEdit, inStyleOf, reviseFiles, type Revision, type Texts } from "./edits.ts";

/** One conversation about some files. Each answer builds on the ones before. */
export class Reviser {
  texts: Texts = new Map();
  #messages: readonly Message[];

  constructor(
    private readonly job: PromptContext,
    private readonly prompt: Prompt,
    private readonly request: ModelRequest,
    readonly files: readonly ShownFile[],
  ) {
    this.#messages = request.messages;
  }

  /** The files that now differ from what was read. */
  get changed(): ShownFile[] {
    return this.files.filter((file) => this.textOf(file) !== file.text);
  }

  textOf(file: ShownFile): string {
    return this.texts.get(file) ?? file.text;
  }

  /** Gives the model's remark. An edit that cannot be made goes back to the model once. */
  async ask(feedback?: string): Promise<string> {
    try {
      return await this.#askOnce(feedback);
    } catch (error) {
      if (!(error instanceof BadEdit)) throw error;
      await this.job.tell(`${error.message}; asking again`);
      const advice = "None of that answer was applied. Answer again, with all the edits. " +
        "Copy the SEARCH lines exactly from the file, with enough lines around them to fit one place only.";
      return await this.#askOnce(`That did not work: ${error.message}. ${advice}`).catch((error) => {
        if (!(error instanceof BadEdit)) throw error;
        throw new Failure(`the model's answer cannot be used: ${error.message}`, {
          hint: "try again, or another model",
        });
      });
    }
  }

  async #askOnce(feedback?: string): Promise<string> {
    const { job, request } = this;
    if (feedback) this.#messages = [...this.#messages, { role: "user", content: feedback }];
    let revision: Revision | undefined;
    const check = async (text: string) => {
      this.#messages = [...this.#messages, { role: "assistant", content: text }];
      await request.check?.(text);
      // A failure's message may quote the answer, which the log does not hold.
      job.run.error = "the answer could not be used as a file";
      revision = await this.#read(text).catch((error) =>
        Promise.reject<never>(withSafeQuotation(job.run, error, text))
      );
      for (const [file, text] of revision.texts) refuseBlankedSecrets(file, text);
      job.run.error = undefined;
    };
    await job.spinner.during(callModel(job.run, { ...request, messages: this.#messages, check }));
    this.texts = revision!.texts;
    return withoutSecrets(job.run.scope.config, job.run.masker, [revision!.remark])[0]!;
  }

  async #read(answer: string): Promise<Revision> {
    if (this.prompt.format !== "edits") {
      const file = this.files[0]!;
      const text = await shapeAnswer(this.prompt, answer, file.text);
      return { texts: new Map([[file, inStyleOf(file.text, text)]]), remark: "" };
    }
    try {
      return reviseFiles(answer, this.files, this.texts);
    } catch (error) {
      // After a failed check, a model may start again from the files as it first saw them.
      if (!(error instanceof BadEdit) || !this.texts.size) throw error;
      return reviseFiles(answer, this.files);
    }
  }

  /** What stands for the named files: each of them whole, under its name if there is more than one to show. */
  output(atTerminal: boolean): string {
    const named = this.files.filter(({ isNamed }) => isNamed);
    const included = this.changed.filter(({ isNamed }) => !isNamed);
    if (included.length && !atTerminal) {
      // Under `> new.conf`, the named file alone would pass for the fix, and another file would take its place.
      const names = included.map(({ name }) => name).join(", ");
      throw new Failure(`the change is in ${names}, which ${named[0]!.name} includes, so nothing was printed`, {
        hint: "add --apply to see it and write it, or name that file instead",
      });
    }
    const shown = included.length ? this.changed : named;
    const whole = (file: ShownFile) => this.textOf(file).replace(/(?<!\n)$/, "\n");
    if (shown.length === 1 && !included.length) return atTerminal ? whole(shown[0]!) : this.textOf(shown[0]!);
    return shown.map((file) => `==> ${file.name} <==\n${whole(file)}`).join("\n");
  }
}

/** What models write where they would rather not repeat a secret. */
const BLANK =
  /redacted|hidden|masked|\*{3,}|x{4,}|<[\w -]*(?:pass|secret|token|key)[\w -]*>|your[_ -][\w -]{0,20}(?:pass|secret|token|key)/gi;

function refuseBlankedSecrets(file: ShownFile, revised: string): void {
  const blanks = (text: string) => text.match(BLANK)?.length ?? 0;
  if (blanks(revised) <= blanks(file.text)) return;
  const secrets = new Set(findSecrets(file.text).map((span) => file.text.slice(...span)));
  if ([...secrets].every((secret) => revised.includes(secret))) return;
  throw new BadEdit(`a secret in ${file.name} was blanked out, where its placeholder must be copied exactly`);
}
