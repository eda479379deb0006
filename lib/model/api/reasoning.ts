// Reasoning that a model writes into its text, between tags. It holds drafts, such as commands that were thought better of.

/** Each opening tag, with its closing one. */
const TAGS = new Map([
  ...["think", "thinking", "thought", "reasoning", "seed:think", "mm:think"]
    .map((name) => [`<${name}>`, `</${name}>`] as const),
  ["[think]", "[/think]"], // Mistral
  ["◁think▷", "◁/think▷"], // Kimi
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|start_thinking|>", "<|end_thinking|>"], // Cohere
  ["<|channel>thought", "<channel|>"], // Gemma
  ...["", "<|start|>assistant"] // gpt-oss
    .map((start) => [`${start}<|channel|>analysis<|message|>`, "<|channel|>final<|message|>"] as const),
]);

/** Some chat templates write the opening of these themselves, so that the model's text has only the closing tag. */
const LONE_CLOSING = /<\/(?:seed:|mm:)?think>|\[\/THINK\]|◁\/think▷/g;
const LONGEST_LONE_CLOSING = "</seed:think>".length;
/** The characters after a tag that tell a quotation of the input from a thought. */
const QUOTED = 24;
/** Each closing tag that is looked at costs a search of the input. */
const MOST_CANDIDATES = 100;

/** Takes the reasoning out of a text as it streams. A block counts where it opens a line, outside any code fence. */
export class ReasoningFilter {
  /** All that `push` and `end` have returned. */
  #shown = "";
  #held = "";
  /** The end of `#held`, so that a long one is not searched again and again. */
  #tail = "";
  /** The tag that ends the block that we are in. */
  #closing?: string;
  /** Whether `#held` starts in a line that opens no block. */
  #midLine = false;
  #inFence = false;
  #afterBlock = false;
  /** Whether the text had any reasoning. */
  found = false;
  /** Whether its opening tag was missing. */
  unopened = false;

  /**
   * `inputHas` says whether the request held this text: a file that is being corrected may have such tags of its own.
   * While `expectsUnopened` is true, nothing is returned before a closing tag or the end.
   */
  constructor(private readonly inputHas: (text: string) => boolean, public expectsUnopened = false) {}

  /** The part of the text that is known to be answer. White space alone is not yet the start of one. */
  push(text: string): string {
    if (!this.expectsUnopened) return this.#take(text, false);
    const recent = this.#tail + text;
    [this.#held, this.#tail] = [this.#held + text, recent.slice(-LONGEST_LONE_CLOSING)];
    // Whether a tag that the input has too is a quotation shows only by what follows it.
    const isClosed = recent.match(LONE_CLOSING)?.some((tag) => !this.inputHas(tag));
    return isClosed ? this.#stopExpecting(false) : "";
  }

  end(): string {
    return this.expectsUnopened ? this.#stopExpecting(true) : this.#take("", true);
  }

  /** Whether the text ended within a block. */
  get unclosed(): boolean {
    return this.#closing !== undefined;
  }

  /** The whole answer. It is less than what was returned if a closing tag showed, too late, that the start was reasoning. */
  answer(): string {
    return this.#afterLoneClosing(this.#shown);
  }

  #stopExpecting(ended: boolean): string {
    const text = this.#afterLoneClosing(this.#held);
    [this.#held, this.expectsUnopened, this.#afterBlock] = ["", false, this.unopened];
    return this.#take(text, ended);
  }

  #afterLoneClosing(text: string): string {
    let candidates = 0;
    for (const { 0: tag, index } of text.matchAll(LONE_CLOSING)) {
      if (++candidates > MOST_CANDIDATES) break;
      const [before, after] = [text.slice(0, index), text.slice(index + tag.length)];
      const opening = tag.replace("/", "");
      if (this.expectsUnopened ? before.trimStart().startsWith(opening) : before.includes(opening)) break;
      if (!this.#endsReasoning(before.slice(-QUOTED), tag, after.slice(0, QUOTED))) continue;
      this.found = this.unopened = true;
      return after.replace(/^\s*\n/, "");
    }
    return text;
  }

  /** As against a tag that the answer speaks of, or copies from the input. */
  #endsReasoning(before: string, tag: string, after: string): boolean {
    // GLM puts no line break on either side.
    const standsApart = /(^|\n)[ \t]*$|[^\s*+\\][.!?。]$|```$/.test(before) || /^[ \t]*\r?\n/.test(after);
    if (!this.inputHas(tag)) return this.expectsUnopened || standsApart;
    return this.expectsUnopened && standsApart && !this.inputHas(before + tag) && !this.inputHas(tag + after);
  }

  #take(more: string, ended: boolean): string {
    let [text, answer] = [this.#held + more, ""];
    while (text) {
      if (this.#closing) {
        const at = text.replace(/[A-Z]+/g, (word) => word.toLowerCase()).indexOf(this.#closing);
        if (at < 0) {
          text = ended ? "" : text.slice(-this.#closing.length);
          break;
        }
        [text, this.#closing, this.#afterBlock] = [text.slice(at + this.#closing.length), undefined, true];
      } else if (this.#midLine) {
        const end = text.indexOf("\n") + 1;
        answer += end ? text.slice(0, end) : text;
        [text, this.#midLine] = [end ? text.slice(end) : "", !end];
      } else {
        const indent = /^\s*/.exec(text)![0];
        const start = text.slice(indent.length, indent.length + 50 + QUOTED);
        const closing = this.#inFence ? undefined : this.#closingOf(start, ended, !this.#shown && !answer);
        if (!ended && indent.length < 4096 && (closing === "undecided" || /^(`{0,2}|~{0,2})$/.test(start))) break;
        text = text.slice(indent.length);
        if (closing && closing !== "undecided") {
          [this.#closing, this.found] = [closing, true];
          continue;
        }
        answer += this.#afterBlock ? indent.replace(/^[^]*\n|^ $/, "") : indent;
        if (/^(```|~~~)/.test(start)) this.#inFence = !this.#inFence;
        [this.#midLine, this.#afterBlock] = [true, false];
      }
    }
    this.#held = text;
    this.#shown += answer;
    return answer;
  }

  /** The closing tag, if a line that starts so opens a block. */
  #closingOf(start: string, ended: boolean, isFirst: boolean): string | undefined {
    if (!/^[<[◁]/.test(start)) return undefined;
    const lower = start.toLowerCase();
    for (const [opening, closing] of TAGS) {
      if (!ended && opening.startsWith(lower)) return "undecided";
      if (!lower.startsWith(opening)) continue;
      // Further on, any other tag is more likely a part of the answer, such as XML that was asked for.
      if (!isFirst) {
        return /think(?!ing>)/.test(opening) && !this.inputHas(start.slice(0, opening.length)) ? closing : undefined;
      }
      if (!ended && start.length < opening.length + QUOTED && this.inputHas(start)) return "undecided";
      return this.inputHas(start.slice(0, opening.length + QUOTED)) ? undefined : closing;
    }
  }
}
