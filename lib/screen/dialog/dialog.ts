// The dialog that the key opens. Nothing heavy is imported here, so that it is on the screen at once.
import { swallow } from "../../base/debug.ts";
import { Failure, messageOf } from "../../base/failure.ts";
import type { Scope } from "../../policy/scope.ts";
import { paint, showHidden, stripControls, type Style } from "../../terminal/controls.ts";
import type { WindowSize } from "../../terminal/pty.ts";
import { report } from "../../terminal/report.ts";
import type { ScreenState } from "../screen.ts";
import type { Suggestion } from "./commands.ts";
import { InputLine, KeyDecoder, type Keystroke } from "./input.ts";
import type { DialogTurn, Questions } from "./questions.ts";
import { DialogView } from "./view.ts";

export interface DialogOptions {
  readonly scope: Scope;
  readonly pane: string;
  /** The key, as a plain terminal sends it. */
  readonly key: string;
  /** The screen when the key was pressed. Undefined where none is kept. */
  readonly screen: Promise<ScreenState | undefined>;
  /** The last answer of the session, whose commands are on offer from the start. */
  readonly answer: string;
  /** Earlier questions, oldest first. The dialog adds its own. */
  readonly history: string[];
  /** Whether a full-screen program is showing, and whether the program takes pasted text as text. */
  readonly program: { readonly fullScreen: boolean; readonly pastes: boolean };
  size(): WindowSize;
  draw(output: string): void;
  /** Passes input on to the program. */
  pass(keys: string): void;
  onAnswer(text: string): void;
}

/** What to send to the program once the dialog has left: a command to type, the key itself, or nothing. */
export type Departure = { command?: string; key?: true };

const SCREEN_LINES = 200;
const FRAME_MS = 16;
const [ESC, TAB, ENTER, CTRL_C, CTRL_D, CTRL_O] = ["\x1b", "\t", "\r", "\x03", "\x04", "\x0f"];
const [UP, DOWN, PAGE_UP, PAGE_DOWN] = ["\x1b[A", "\x1b[B", "\x1b[5~", "\x1b[6~"];

const PROMPT_SIGN = /[$#%>❯»➜]( |$)/;
const SHELL_PROMPT = /[$%❯➜] |[@:~/].*# |^# /;
const SQL_PROMPT = /(=[*!]?[#>]|^(mysql|sqlite|MariaDB .*)>) /;
const PAGER_PROMPT = /^:$|\(END\)|--\s?More\s?--|lines \d+-\d+/i;

export class Dialog {
  readonly #left = Promise.withResolvers<Departure>();
  readonly left: Promise<Departure> = this.#left.promise;
  readonly #color = !Deno.env.get("NO_COLOR");
  readonly #view = new DialogView();
  readonly #decoder = new KeyDecoder();
  readonly #line: InputLine;
  readonly #questions: Promise<Questions>;
  /** Keys are acted on in order, and the first waits for the screen to be read. */
  #turn: Promise<unknown>;
  #open = true;
  #untouched = true;
  #timer: ReturnType<typeof setTimeout> | undefined;

  #screenLines: readonly string[] = [];
  #beforeCursor = "";
  #heading = "…";
  #transcript = "";
  #answering: AbortController | undefined;
  #followsUp = false;

  #suggestions: readonly Suggestion[] = [];
  /** The commands that have stood whole on the screen. Only those are typed, since one may hold a secret. */
  #seen: ReadonlySet<string> = new Set();
  /** While the user picks one of several commands, or is warned about one. */
  #picked: number | undefined;

  constructor(private readonly options: DialogOptions) {
    this.#line = new InputLine(options.history);
    this.#paint();
    this.#turn = this.#lookAtScreen().catch((error) => this.#print(this.#style("red", report(error))));
    this.#questions = this.#turn.then(async () => {
      const { Questions } = await import("./questions.ts");
      const read = async (count = SCREEN_LINES) => `${(await (await options.screen)!.lines(count)).join("\n")}\n`;
      const readScreen = this.#screenLines.length ? read : undefined;
      return new Questions({ scope: options.scope, pane: options.pane, readScreen });
    });
    this.#nameModel();
  }

  /** Input from the terminal. What comes after the dialog has left goes to the program. */
  receive(bytes: Uint8Array): void {
    const seen = this.#seen;
    for (const keystroke of this.#decoder.push(bytes)) {
      this.#turn = this.#turn.then(() => this.#handle(keystroke, seen)).catch(swallow);
    }
  }

  redraw(): void {
    this.#timer ??= setTimeout(() => this.#paint(), FRAME_MS);
  }

  leave(departure: Departure = {}): void {
    this.#open = false;
    this.#stop();
    this.#left.resolve(departure);
  }

  async #lookAtScreen(): Promise<void> {
    const screen = await this.options.screen;
    this.#screenLines = (await screen?.lines(SCREEN_LINES) ?? []).map(stripControls);
    this.#beforeCursor = (await screen?.picture())?.beforeCursor() ?? "";
    if (this.options.answer) await this.#suggest(this.options.answer);
    // That answer may have been for the shell from which this client was started.
    if (SQL_PROMPT.test(this.#beforeCursor)) this.#suggestions = this.#suggestions.filter(({ isSql }) => isSql);
    this.#paint();
  }

  async #nameModel(): Promise<void> {
    const count = this.#questions.then(() => this.#screenLines.length);
    try {
      const model = await (await this.#questions).model();
      const lines = await count === 1 ? "the 1 line above" : `the ${await count} lines above`;
      this.#heading = `${model} will get ${await count ? lines : "your question, and no screen"}`;
    } catch (error) {
      this.#heading = messageOf(error);
    }
    this.redraw();
  }

  async #suggest(answer: string): Promise<void> {
    const { suggestionsIn } = await import("./commands.ts");
    this.#suggestions = suggestionsIn(answer, SHELL_PROMPT.test(this.#beforeCursor));
  }

  /** `seen` is what had been shown when the key was pressed. */
  #handle({ kind, value, raw }: Keystroke, seen: ReadonlySet<string>): void {
    if (!this.#open || kind === "reply") return this.options.pass(raw);
    const untouched = this.#untouched;
    this.#untouched = false;
    this.redraw();
    if (kind === "key" && value === this.options.key) return this.leave(untouched ? { key: true } : {});
    if (this.#picked !== undefined) return this.#pick(this.#picked, value, seen);
    if (kind === "text") return this.#line.insert(value);

    const page = Math.max(1, this.options.size().rows - 3);
    const back = { [UP]: 1, [DOWN]: -1, [PAGE_UP]: page, [PAGE_DOWN]: -page }[value];
    if (back) return this.#view.scroll(back);
    if (value === ESC || value === CTRL_C) return this.#answering ? this.#stop() : this.leave();
    if (value === CTRL_D && !this.#line.text) return this.leave();
    if (![ENTER, "\n", TAB, CTRL_O].includes(value)) return this.#line.edit(value);

    if (this.#answering) return;
    this.#view.scroll(-Infinity);
    if (value === CTRL_O) return this.#answer((questions, turn) => questions.preview(this.#line.text, turn));
    if (value === TAB) return this.#line.text ? undefined : this.#offer(seen);
    if (!this.#line.text.trim() && this.#followsUp) return;
    const line = this.#line.text.trim() ? this.#line.take() : "";
    this.#print(`${this.#style("bold", `? ${line || "What just happened?"}`)}\n`);
    this.#suggestions = [];
    this.#answer((questions, turn) => questions.ask(line, turn));
  }

  #answer(work: (questions: Questions, turn: DialogTurn) => Promise<void>): void {
    const { signal } = this.#answering = new AbortController();
    let answer: string | undefined;
    const turn: DialogTurn = {
      signal,
      followsUp: this.#followsUp,
      // Without a terminal on stderr there is no spinner: the row of hints says that an answer is awaited.
      terminal: { stdin: true, stdout: true, stderr: false, color: this.#color, columns: this.options.size().columns },
      print: (text) => Promise.resolve(signal.aborted ? undefined : this.#print(text)),
      printError: (text) => Promise.resolve(signal.aborted ? undefined : this.#print(this.#style("dim", text))),
      onAnswer: (text) => answer = text,
    };
    this.#questions.then((questions) => work(questions, turn)).then(async () => {
      if (answer === undefined) return;
      this.#followsUp = true;
      this.options.onAnswer(answer);
      await this.#suggest(answer);
    }).catch((error) => {
      const text = signal.aborted ? this.#style("dim", "Stopped.\n") : this.#style("red", report(error));
      this.#print(this.#transcript.endsWith("\n") ? text : `\n${text}`);
    }).finally(() => {
      this.#answering = undefined;
      this.#print("\n");
      this.#paint();
    });
  }

  #stop(): void {
    this.#answering?.abort(new Failure("interrupted", { status: 130 }));
  }

  /** The commands that Tab can type. */
  get #commands(): string[] {
    const fits = (line: string) =>
      this.#view.fits(["", "", ...this.#offerOf("Tab types: ", line)], this.options.size());
    return this.#suggestions.flatMap(({ line }) => line && fits(line) ? [line] : []);
  }

  /** A pager or an editor would take the command's letters as keys of its own. */
  get #takesKeys(): boolean {
    const { fullScreen, pastes } = this.options.program;
    return !pastes && (PAGER_PROMPT.test(this.#beforeCursor) || (fullScreen && !PROMPT_SIGN.test(this.#beforeCursor)));
  }

  #wasSeen(command: string, seen: ReadonlySet<string>): boolean {
    return seen.has(command) ||
      this.#screenLines.slice(-this.options.size().rows).some((line) => line.includes(command));
  }

  #offer(seen: ReadonlySet<string>): void {
    const commands = this.#commands;
    if (commands.length > 1 || (commands.length && this.#takesKeys)) this.#picked = 0;
    else if (commands.length && this.#wasSeen(commands[0]!, seen)) this.leave({ command: commands[0] });
  }

  #pick(picked: number, key: string, seen: ReadonlySet<string>): void {
    const commands = this.#commands;
    const numbered = /^[1-9]$/.test(key) && Number(key) <= commands.length;
    if (key === ESC || key === CTRL_C) this.#picked = undefined;
    else if (key === UP || key === DOWN) {
      this.#picked = (picked + (key === UP ? -1 : 1) + commands.length) % commands.length;
    } else if (numbered || key === TAB || key === ENTER) {
      const command = commands[this.#picked = numbered ? Number(key) - 1 : picked];
      if (command && this.#wasSeen(command, seen)) this.leave({ command });
    }
  }

  #print(text: string): void {
    this.#transcript += text;
    this.redraw();
  }

  /** Line by line, since each is wrapped by itself. */
  #style(style: Style, text: string): string {
    return text.split("\n").map((line) => paint(style, line, this.#color)).join("\n");
  }

  #offerOf(label: string, command: string): string[] {
    const { danger } = this.#suggestions.find(({ line }) => line === command)!;
    return [
      label + this.#style("cyan", command),
      ...danger ? [this.#style("yellow", `     Careful: it ${danger}`)] : [],
    ];
  }

  /** The rows about Tab, and the commands that they show whole. */
  #offerLines(): { lines: string[]; whole: string[] } {
    const commands = this.#commands;
    if (this.#answering) return { lines: [], whole: [] };
    if (commands.length === 0) {
      const advice = "Tab cannot type this as one line: copy it from above.";
      return { lines: this.#suggestions.length ? [this.#style("dim", advice)] : [], whole: [] };
    }
    if (commands.length === 1 && this.#picked === undefined) {
      return { lines: this.#offerOf(this.#style("dim", "Tab types: "), commands[0]!), whole: commands };
    }
    const warning = "The program here is not at a prompt, and will take these letters as keys.";
    const title = this.#picked !== undefined && this.#takesKeys
      ? this.#style("yellow", warning)
      : this.#style("dim", this.#picked === undefined ? "Tab picks one to type:" : "Which one?");
    const entries = commands.map((command, index) =>
      this.#offerOf(`${index === this.#picked ? ">" : " "} ${index + 1}  `, command)
    );
    if (this.#view.fits([title, ...entries.flat()], this.options.size())) {
      return { lines: [title, ...entries.flat()], whole: commands };
    }
    const index = this.#picked ?? 0;
    return { lines: [title, ...entries[index] ?? []], whole: commands.slice(index, index + 1) };
  }

  #hints(): string {
    if (this.#answering) return "Answering… · Esc stops";
    if (this.#picked !== undefined) return "A number, or arrows and Tab, types it without running it · Esc goes back";
    const tab = this.#commands.length ? ["Tab types, never runs"] : [];
    const ask = this.#followsUp ? "Enter follows up" : "Enter asks";
    const more = this.#followsUp ? "Arrows scroll" : "Ctrl-O shows what is sent";
    return [ask, ...tab, more, ...tab.length ? [] : ["/ lists prompts"], "Esc leaves"].join(" · ");
  }

  #paint(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#open) return;
    const size = this.options.size();
    const title = `── promptssh · ${stripControls(this.#heading)} `;
    const offer = this.#offerLines();
    const lines = [
      ...this.#screenLines.map((line) => this.#style("dim", line)),
      this.#style("bold", title.padEnd(size.columns, "─")),
      ...this.#transcript ? this.#transcript.replace(/\n$/, "").split("\n") : [],
      ...offer.lines,
    ];
    const visible = (text: string) => showHidden(text.replaceAll("\n", "␤").replaceAll("\t", "␉"));
    const input = [this.#style("bold", "? ") + visible(this.#line.before), visible(this.#line.after)] as const;
    this.options.draw(this.#view.draw({ lines, input, hints: this.#style("dim", this.#hints()) }, size));
    if (this.#view.isAtEnd && !this.#line.text) this.#seen = new Set([...this.#seen, ...offer.whole]);
  }
}
