// This process's terminal: the line editor, and the keys that stop a step.
// deno-lint-ignore-file no-control-regex
import process from "node:process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { formatCount, plural } from "../base/units.ts";
import { parseVerdict } from "./ask_user.ts";
import type { LineOptions } from "./terminal.ts";

const BRACKET_PASTES = "\x1b[?2004h";
const PLAIN_PASTES = "\x1b[?2004l";
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
/** Alt-Enter, and Shift-Enter as kitty and xterm send it. */
const NEW_LINE = /^\x1b(?:\r|\[13;2u|\[27;2;13~)$/;
const KEY = /^(?:\x1b\[[0-?]*[@-~]|\x1bO.|\x1b[^\x1b]?|\r\n?|[^\x00-\x1f\x7f]+|[^])/u;
/** Nobody types this much between two reads, so it is a paste on a terminal that does not mark them. */
const BURST = 512;
const BURST_PAUSE_MS = 50;
const LONGEST_SHOWN = 200;
const MOST_LINES_SHOWN = 4;

const { stdin, stdout } = process;

/** Holds the terminal only while it edits or watches, since ssh, sudo and approvals read it too. */
export class Keyboard {
  /** What has been typed and not yet used. */
  #typed = "";
  #watcher?: { stop(): void; start(): void };

  /** Reads one message. Ctrl-C gives an empty one, and Ctrl-D undefined. */
  async readLine(prompt: string, options: LineOptions): Promise<string | undefined> {
    const { signal } = options;
    signal.throwIfAborted();
    const editor = new LineEditor(prompt, options);
    let burst: ReturnType<typeof setTimeout> | undefined;
    const feed = (keys: string) => void (this.#typed = editor.feed(this.#typed + keys));

    // An unmarked paste that ends in a newline is sent, as it would be by any other program.
    let endsLine = false;
    function endBurst(): void {
      burst = undefined;
      feed(`${PASTE_END}${endsLine ? "\r" : ""}`);
    }
    const stop = listen((keys) => {
      if (burst === undefined && (keys.length < BURST || editor.isPasting || keys.includes(PASTE_START))) {
        // Enter comes as a line feed too, but only after a line that was typed ahead. Alone it is Ctrl-J.
        return feed(keys === "\n" && !editor.isEmpty && !editor.isPasting ? "\x1b\r" : keys);
      }
      endsLine = /[\r\n]$/.test(keys);
      feed(burst === undefined ? PASTE_START + keys : keys);
      clearTimeout(burst);
      burst = setTimeout(endBurst, BURST_PAUSE_MS);
    }, editor.end);
    signal.addEventListener("abort", editor.end);
    editor.start();
    feed("");

    const line = await editor.result;
    clearTimeout(burst);
    signal.removeEventListener("abort", editor.end);
    stop();
    signal.throwIfAborted();
    return line;
  }

  /** Calls `interrupt` at Esc or Ctrl-C while `work` runs. Other keys wait for the next message. */
  async watching<T>(interrupt: () => void, work: () => Promise<T>): Promise<T> {
    let stop: (() => void) | undefined;
    const onKeys = (keys: string) => {
      if (keys === "\x1a") return suspend();
      if (!/^\x1b+$|\x03/.test(keys)) return void (this.#typed += keys);
      if (keys.includes("\x03")) this.#typed = "";
      interrupt();
    };
    const watcher = this.#watcher = {
      start: () => void (stop ??= listen(onKeys, interrupt)),
      stop: () => void (stop = void stop?.()),
    };
    watcher.start();
    try {
      return await work();
    } finally {
      watcher.stop();
      this.#watcher = undefined;
      // An answer to a question that had not been put is no message for the model either.
      if (this.#typed.split(/[\r\n]+/).every((line) => line === "" || (line.length <= 3 && parseVerdict(line)))) {
        this.#typed = "";
      }
    }
  }

  /** Gives the terminal back as it was, for work that reads it. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    const watcher = this.#watcher;
    this.#watcher = undefined;
    watcher?.stop();
    try {
      return await work();
    } finally {
      this.#watcher = watcher;
      watcher?.start();
    }
  }
}

function listen(onKeys: (keys: string) => void, onEnd: () => void): () => void {
  stdin.setRawMode(true).setEncoding("utf8").on("data", onKeys).on("end", onEnd).resume();
  stdout.write(BRACKET_PASTES);
  return () => {
    stdin.off("data", onKeys).off("end", onEnd).pause().setRawMode(false);
    stdout.write(PLAIN_PASTES);
  };
}

function suspend(): void {
  stdout.write(PLAIN_PASTES);
  stdin.setRawMode(false);
  Deno.kill(0, "SIGTSTP");
  stdin.setRawMode(true);
  stdout.write(BRACKET_PASTES);
}

/** readline, which redraws its whole line at each key and knows nothing of pastes. So a long text is shown by a label. */
class LineEditor {
  readonly #input = new PassThrough();
  readonly #editor: ReturnType<typeof createInterface>;
  readonly #done = Promise.withResolvers<string | undefined>();
  readonly result = this.#done.promise;
  #open = true;
  /** The lines of this message above the one being edited. */
  readonly #above: string[] = [];
  #goesOn = false;
  #paste?: string[];
  readonly #labels = new Map<string, string>();

  constructor(prompt: string, { history = [], completions = [] }: LineOptions) {
    this.#editor = createInterface({
      input: this.#input,
      output: stdout,
      terminal: true,
      prompt,
      history: history.map((line) => this.#shown(line, "message")),
      historySize: history.length + 1,
      completer: (start: string) => [completions.filter((whole) => whole.startsWith(start)), start],
    });
    this.#editor.on("line", (line) => this.#endLine(line));
    this.#editor.on("SIGINT", () => this.#finish("", "^C\n"));
    this.#editor.on("SIGTSTP", () => {
      suspend();
      this.#editor.prompt(true);
    });
    this.#editor.on("close", this.end);
  }

  get isPasting(): boolean {
    return this.#paste !== undefined;
  }

  get isEmpty(): boolean {
    return this.#editor.line === "" && this.#above.length === 0;
  }

  start(): void {
    this.#editor.prompt();
  }

  readonly end = (): void => this.#finish(undefined, "\n");

  /** Gives back what it has no use for yet: the keys after the end of the message, or half of a paste's mark. */
  feed(keys: string): string {
    while (this.#open && keys) {
      if (this.#paste) {
        const end = keys.indexOf(PASTE_END);
        const taken = end < 0 ? Math.max(keys.length - PASTE_END.length, 0) : end;
        this.#paste.push(keys.slice(0, taken));
        if (end < 0) return keys.slice(taken);
        this.#editor.write(this.#shown(this.#paste.join("").replace(/\r\n?/g, "\n"), "paste"));
        this.#paste = undefined;
        keys = keys.slice(end + PASTE_END.length);
      } else {
        if (/^\x1b\[[0-?]*$/.test(keys)) return keys;
        const key = KEY.exec(keys)![0];
        keys = keys.slice(key.length);
        this.#press(key);
      }
    }
    return keys;
  }

  #press(key: string): void {
    if (key === PASTE_START) this.#paste = [];
    else if (key === "\x0f" && this.isEmpty) this.#finish("/more", "\n");
    else if (/^[^\x00-\x1f\x7f]/.test(key)) this.#editor.write(this.#shown(key, "paste"));
    else if (key !== "\x1b" && key !== PASTE_END) {
      this.#goesOn = NEW_LINE.test(key);
      this.#input.emit("data", this.#goesOn || key === "\n" ? "\r" : key);
    }
  }

  #endLine(line: string): void {
    // A backslash works on every terminal.
    const continued = !this.#goesOn && /(?<!\\)\\$/.test(line);
    this.#above.push(continued ? line.slice(0, -1) : line);
    if (this.#goesOn || continued) {
      this.#editor.setPrompt("... ");
      return this.#editor.prompt();
    }
    const shown = this.#above.join("\n");
    const text = shown.replace(/␤|␉|\[(?:paste|message) \d+: [^\]]*\]/g, (mark) => (
      mark === "␤" ? "\n" : mark === "␉" ? "\t" : this.#labels.get(mark) ?? mark
    ));
    // What the user cannot see must not be taken for a command.
    this.#finish(/^\s*[!/]/.test(text) && !/^\s*[!/]/.test(shown) ? `\n${text}` : text);
  }

  #shown(text: string, kind: "paste" | "message"): string {
    const lines = text.replace(/\n$/, "").split("\n").length;
    const short = text.length <= LONGEST_SHOWN || (lines === 1 && text.length <= 5 * LONGEST_SHOWN);
    if (short && lines <= MOST_LINES_SHOWN && !/[␤␉\x00-\x08\x0b-\x1f\x7f-\x9f]/.test(text)) {
      return text.replaceAll("\n", "␤").replaceAll("\t", "␉");
    }
    const size = lines > 1 ? plural(lines, "line") : `${formatCount(text.length)} characters`;
    const number = this.#labels.keys().filter((label) => label.startsWith(`[${kind}`)).toArray().length + 1;
    const label = `[${kind} ${number}: ${size}]`;
    this.#labels.set(label, text);
    return label;
  }

  #finish(line: string | undefined, echo = ""): void {
    if (!this.#open) return;
    this.#open = false;
    stdout.write(echo);
    this.#editor.close();
    this.#done.resolve(line);
  }
}
