// The person's part in the tools' connection: what is shown and asked until sh runs, and a deadline that waits for them.
import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { stripControls } from "../../terminal/controls.ts";
import { answerQuestion, type Prompter, type SshQuestion } from "../askpass.ts";

export const CONNECT_SECONDS = 15;
/** For what may follow unseen: a second factor on another device, or an ssh agent that wants a fingerprint. */
export const UNSEEN_SECONDS = 60;
/** For a person who was told to go somewhere or to type something. */
export const PERSON_SECONDS = 600;
/** Text that is older than this, with the connection still not made, may be waiting for someone. */
const SETTLE_MS = 400;
const SHELL_PROMPT_MS = 3000;
const MOST_KEPT = 16_000;

const INSTRUCTION = /https?:\/\/|\b(code|touch|tap|push|approve|browser|presence|press)\b/i;
/** A line with no end that is not a sign of progress, or a whole line that asks. */
const QUESTION = /(?:^|\n)(.*[^\s.…] *|.*(?:[:?]|\b(?:press|hit) (?:enter|return)\b.*) *\n)$/i;
const CREDENTIAL = /pass|code|token|otp|\bpin\b|verif|yes\/no/i;
const SHELL_PROMPT = /[$#%] $/;

/** Where the answer to a question goes. */
export interface Questioner {
  /** ssh has logged in, so that a question now comes from the server. */
  readonly authenticated: boolean;
  echoes(): boolean;
  type(line: string): void;
}

/** ssh wanted a password or a passphrase, since no key at hand was taken, and nobody gave one. */
export class NoPassword extends Failure {}

export class SignIn {
  /** Aborted when the deadline passes, when nobody answers, and by the caller. */
  readonly signal: AbortSignal;
  /** Whether anything was shown or asked, and whether a person typed an answer. */
  involvedPerson = false;
  typed = false;

  readonly #over = new AbortController();
  #deadline?: ReturnType<typeof setTimeout>;
  #settling?: ReturnType<typeof setTimeout>;
  #asking?: AbortController;
  #questioner?: Questioner;
  #sshQuestions = 0;
  /** Not yet shown: from ssh's terminal, and from the server's stdout. */
  #errors = "";
  #output = "";
  #lastShown = "";
  /** What the terminal will send back of an answer. */
  #echo = "";

  constructor(private readonly name: string, private readonly caller: Prompter | undefined, signal?: AbortSignal) {
    this.signal = AbortSignal.any([this.#over.signal, signal ?? this.#over.signal]);
  }

  start(questioner: Questioner, seconds: number): void {
    this.#questioner = questioner;
    this.#allow(seconds);
  }

  /** All that is left is to start sh. */
  loggedIn(): void {
    this.#asking?.abort();
    this.#allow(CONNECT_SECONDS);
  }

  /** One of ssh's own questions, by askpass. */
  async answer(question: SshQuestion): Promise<string | undefined> {
    this.#asking?.abort();
    this.#show(this.#take());
    this.involvedPerson = true;
    this.#sshQuestions++;
    clearTimeout(this.#deadline);
    try {
      if (question.kind === "none") return void this.#show(`${question.text}\n`);
      const answer = await this.#ask(question, this.signal);
      if (answer !== undefined) return answer;
      throw this.#unanswered("ssh", question.text);
    } catch (error) {
      this.#over.abort(error);
      // Told of a refusal, ssh would try an empty password, which counts against the account. It is stopped first.
      return new Promise(() => {});
    } finally {
      this.#sshQuestions--;
      this.#allow(UNSEEN_SECONDS);
    }
  }

  /** Text on ssh's terminal or, as `output`, on the server's stdout. */
  hear(text: string, stream: "errors" | "output"): void {
    if (this.signal.aborted) return;
    let clean = stripControls(text);
    if (clean.startsWith(this.#echo)) [clean, this.#echo] = [clean.slice(this.#echo.length), ""];
    if (!clean) return;
    this.#asking?.abort();
    if (stream === "errors") this.#errors = (this.#errors + clean).slice(-MOST_KEPT);
    else this.#output = (this.#output + clean).slice(-MOST_KEPT);
    this.#settling ??= setTimeout(() => this.#settle(), SETTLE_MS);
  }

  /** Shows what is left, such as a banner, but for the lines in `reported`. What start-up files print is left out. */
  end(reported: readonly string[] = []): void {
    this.#over.abort();
    clearTimeout(this.#deadline);
    clearTimeout(this.#settling);
    this.#output = "";
    const lines = this.#take().split("\n").filter((line) => !reported.includes(line.trim()));
    if (lines.join("").trim()) this.#show(`${lines.join("\n").trimEnd()}\n`);
  }

  #settle(): void {
    this.#settling = undefined;
    const text = this.#take();
    if (!text.trim()) return this.#show(text);
    this.involvedPerson = true;
    const question = this.#sshQuestions ? "" : text.match(QUESTION)?.[1] ?? "";
    const remote = this.#questioner!.authenticated;
    this.#show(text.slice(0, text.length - question.length));
    if (remote && SHELL_PROMPT.test(question)) return this.#fail(SHELL_PROMPT_MS, () => this.#forcedShell());
    const waits = this.caller && (question ? /[:?>\])] *\n?$/.test(question) : false) || INSTRUCTION.test(text);
    // The output of a slow start-up file earns no more time.
    if (waits || !remote) this.#allow(waits && this.caller ? PERSON_SECONDS : UNSEEN_SECONDS);
    if (question) this.#relay(question, remote).catch((error) => this.#over.abort(error));
  }

  /** It may be no question at all, so it is withdrawn as soon as anything else happens. */
  async #relay(text: string, remote: boolean): Promise<void> {
    const questioner = this.#questioner!;
    const asking = this.#asking = new AbortController();
    const secret = remote ? !/y(es)?\/n/i.test(text) : !questioner.echoes();
    const question = { kind: "", text: remote ? `(${this.name}) ${text}` : text, secret };
    const signal = AbortSignal.any([asking.signal, this.signal]);
    const isCredential = CREDENTIAL.test(text) && /[:?>\])] *\n?$/.test(text);
    this.#lastShown = text;
    // A dialog is opened only for what is surely a question.
    const pending = isCredential ? this.#ask(question, signal) : this.caller?.ask(question.text, { secret, signal });
    const answer = await pending?.catch((error) => signal.aborted ? undefined : Promise.reject(error));
    if (signal.aborted) return;
    if (answer === undefined && isCredential) throw this.#unanswered(remote ? "the server" : "a helper of ssh", text);
    if (answer === undefined) return this.#show(text);
    this.#echo = secret || remote ? "\n" : `${answer}\n`;
    questioner.type(answer);
    this.#allow(UNSEEN_SECONDS);
  }

  async #ask(question: SshQuestion, signal: AbortSignal): Promise<string | undefined> {
    const { caller } = this;
    const watched: Prompter | undefined = caller && {
      printError: (text) => caller.printError(text),
      ask: (...args) => caller.ask(...args).then((line) => (this.typed ||= line !== undefined, line)),
    };
    return await answerQuestion(question, watched, signal);
  }

  #take(): string {
    const text = this.#errors + this.#output;
    this.#errors = this.#output = "";
    return text;
  }

  /** An MCP client keeps our stderr as a log. */
  #show(text: string): void {
    if (!text) return;
    if (text.trim()) this.#lastShown = text;
    (this.caller?.printError(text) ?? Deno.stderr.write(new TextEncoder().encode(text))).catch(swallow);
  }

  #allow(seconds: number): void {
    this.#fail(seconds * 1000, () => {
      const shown = this.#lastShown.trim().split(/\s*\n\s*/).slice(-3).join(" ").slice(-300);
      const said = shown && `, after "${shown}"`;
      return new Failure(`cannot connect to ${this.name}: no answer in ${seconds} seconds${said}`);
    });
  }

  #fail(milliseconds: number, failure: () => Failure): void {
    clearTimeout(this.#deadline);
    if (this.signal.aborted || this.#sshQuestions) return;
    this.#deadline = setTimeout(() => this.#over.abort(failure()), milliseconds);
  }

  #unanswered(who: string, text: string): Failure {
    const aboutHost = /authenticity of host|fingerprint/.test(text);
    const asked = aboutHost ? "whether to trust its host key" : `"${text.trim()}"`;
    const Kind = who === "ssh" && !aboutHost ? NoPassword : Failure;
    return new Kind(`cannot connect to ${this.name}: ${who} asks ${asked}, and nobody answered`, {
      hint: sharingHint(this.name),
    });
  }

  #forcedShell(): Failure {
    const { name } = this;
    return new Failure(`cannot connect to ${name}: the server starts an interactive shell in place of our command`, {
      hint: "its ForceCommand must run $SSH_ORIGINAL_COMMAND for the tools to work",
    });
  }
}

export function sharingHint(name: string): string {
  return `for an MCP client, keep \`promptssh ${name}\` open in a terminal; otherwise use a ControlMaster, ` +
    "or set SSH_ASKPASS or SSH_AUTH_SOCK for this program";
}
