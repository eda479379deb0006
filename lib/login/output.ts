// Starts the user's ssh, and passes on its output: all of it, but for our scripts' messages and the complaints that we
// caused. What goes to the user's terminal passes through a terminal of ours, and the rest through pipes.
import { pause, writeAll } from "../base/async.ts";
import { debug, swallow } from "../base/debug.ts";
import { createScope, type Scope } from "../policy/scope.ts";
import { KeyedTerminal, type ScreenHost, type SessionScreen } from "../screen/keyed_terminal.ts";
import { OutputFilter } from "../screen/relay/filter.ts";
import { Guard } from "../ssh/guard.ts";
import { spawnSsh } from "../ssh/spawn.ts";
import { supervise, type SupervisedStatus } from "../ssh/supervise.ts";
import { isControlling } from "../terminal/pty.ts";

export interface LoginOptions {
  readonly host: ScreenHost;
  /** Whether ssh will ask the server for a terminal. */
  readonly terminal: boolean;
  /** A directory on this machine that ends with ssh. */
  readonly directory?: string;
  /** Each `ESC _ NONCE text BEL` is taken out of the output, and its text given to `onMessage`. */
  readonly nonce?: string;
  onMessage?(text: string): void;
}

export interface RunningLogin {
  /** Resolves when ssh has ended, its output has been shown and the terminal is restored. */
  readonly ended: Promise<SupervisedStatus>;
  /** After that: removes the directory. */
  cleanUp(): Promise<void>;
  /** The host's allowance, which the dialog shares with the prompts that the server calls. */
  readonly scope: Scope;
  /** Absent where the session has no terminal of ours. */
  readonly screen: SessionScreen | undefined;
  /** Once it has ended: the last of the output, if no message came. */
  tail(): string;
  /** Ends ssh, as a closed window would. */
  stop(): void;
  /** Shows our own lines among ssh's. */
  say(text: string): void;
  /** Drops one line of ssh's that matches, if `request` fails. */
  quietly<T>(pattern: RegExp, request: () => Promise<T>): Promise<T>;
}

/** ssh's own login or command, with the key and nothing on the server. */
export async function runWithKey(args: readonly string[], host: ScreenHost): Promise<Deno.CommandStatus> {
  const { ended, cleanUp } = startLogin(args, { host, terminal: true });
  return await ended.finally(cleanUp);
}

export function startLogin(args: readonly string[], options: LoginOptions): RunningLogin {
  const { host, terminal, directory, nonce, onMessage = () => {} } = options;
  const scope = createScope({ ...host, trusted: false });
  const keyboard = terminal && Deno.stdin.isTerminal();
  const keyed = openTerminal(options, scope, keyboard);
  const { stdout, stderr } = keyed?.relay.streams ?? {};
  // The server's stderr carries the messages. A terminal there makes it part of stdout.
  const filtered = nonce !== undefined;
  // Two pipes could not keep the order in which ssh wrote to one file.
  const merged = !stderr && (filtered || stdout !== undefined) && sameFile("/dev/fd/1", "/dev/fd/2");
  const pipesStdout = !stdout && filtered && (merged || terminal);
  const pipesStderr = !stderr && filtered && !merged;
  const relay = keyboard ? keyed?.relay : undefined;
  // sshpass answers on a controlling terminal of its own, and under setsid the lack of one turns ssh to SSH_ASKPASS.
  const leader = relay && isControlling(0) ? relay.leader : undefined;
  let child: Deno.ChildProcess, guard: Guard;
  try {
    child = spawnSsh(args, {
      stdin: leader ? undefined : relay?.stdin,
      stdout: pipesStdout ? "piped" : stdout,
      stderr: pipesStderr ? "piped" : stderr,
      detached: leader !== undefined,
      prelude: merged ? "exec 2>&1" : undefined,
      through: leader,
    });
  } finally {
    // Before the relay changes the terminal's modes. If ssh could not start, this still removes the directory.
    guard = new Guard(directory);
  }
  keyed?.relay.start();
  const filter = () => new OutputFilter(nonce!, onMessage);
  const pipes = [
    ...pipesStdout ? [new Pipe(child.stdout, Deno.stdout, filter())] : [],
    ...pipesStderr ? [new Pipe(child.stderr, Deno.stderr, filter())] : [],
  ];

  let [tail, complaints, running, killed] = ["", 0, true, false];
  async function end(): Promise<SupervisedStatus> {
    const status = await supervise(child, guard, keyed);
    killed = status.signal === "SIGKILL";
    await Promise.all(pipes.map((pipe) => pipe.drain()));
    running = false;
    tail = pipes.map((pipe) => pipe.filter.tail).join("") + (await keyed?.finish() ?? "");
    return status;
  }
  function expect(id: number, pattern?: RegExp): void {
    if (running) keyed?.relay.order({ kind: "expect", id, pattern });
    for (const pipe of pipes) pipe.filter.expect(id, pattern);
  }
  return {
    ended: end(),
    cleanUp: () => guard.dismiss(killed),
    scope,
    screen: keyboard ? keyed : undefined,
    tail: () => tail,
    stop: () =>
      void (running && Promise.try(() => Deno.kill(keyed?.foreground ?? child.pid, "SIGTERM")).catch(swallow)),
    say(text) {
      if (running && keyed && Deno.stderr.isTerminal()) return keyed.relay.order({ kind: "say", text });
      const raw = running && keyboard && Deno.stderr.isTerminal();
      writeAll(Deno.stderr, new TextEncoder().encode(raw ? text.replaceAll("\n", "\r\n") : text)).catch(swallow);
    },
    async quietly(pattern, request) {
      const id = ++complaints;
      expect(id, pattern);
      // The relay's thread must know of the line before ssh can write it.
      if (running) await keyed?.relay.settle().catch(swallow);
      try {
        const result = await request();
        expect(id);
        return result;
      } catch (error) {
        // The line travels apart from the refusal, and may be the later of the two.
        Deno.unrefTimer(setTimeout(expect, 1000, id));
        throw error;
      }
    },
  };
}

/** Undefined if nothing of ssh's goes to a terminal, or if the system has none to give: then ssh gets the user's. */
function openTerminal(
  { nonce, onMessage }: LoginOptions,
  scope: Scope,
  keyboard: boolean,
): KeyedTerminal | undefined {
  const terminal = Deno.stdout.isTerminal() ? 1 : Deno.stderr.isTerminal() ? 2 : keyboard ? 0 : undefined;
  if (terminal === undefined) return undefined;
  try {
    return new KeyedTerminal({ scope, nonce, onMessage, terminal, keyboard: keyboard ? "ssh" : "never" });
  } catch (error) {
    debug("no pseudo-terminal: going on without the screen and the key");
    return swallow(error);
  }
}

export function sameFile(first: string, second: string): boolean {
  try {
    const [one, other] = [Deno.statSync(first), Deno.statSync(second)];
    return one.dev === other.dev && one.ino === other.ino;
  } catch (error) {
    return swallow(error) ?? false;
  }
}

/** A ProxyCommand or a persisting master may keep a pipe open after ssh has ended, so this much silence counts as its end. */
const SILENCE_MS = 50;

/** One of ssh's streams that does not go to our terminal. */
class Pipe {
  readonly #ended: Promise<unknown>;
  #writing = false;
  #chunks = 0;

  constructor(
    from: ReadableStream<Uint8Array>,
    private readonly to: typeof Deno.stdout,
    readonly filter: OutputFilter,
  ) {
    // A reader that has gone closes the pipe, which is how ssh learns of it.
    this.#ended = this.#pass(from).catch(swallow);
  }

  /** Once ssh has ended. Our own reader may take its time, and what follows us must not overtake the output. */
  async drain(): Promise<void> {
    let seen = -1;
    while (seen !== this.#chunks || this.#writing) {
      seen = this.#chunks;
      const silence = new AbortController();
      const ended = await Promise.race([this.#ended.then(() => true), pause(SILENCE_MS, silence.signal)]);
      silence.abort();
      if (ended) break;
    }
    await writeAll(this.to, this.filter.flush()).catch(swallow);
  }

  async #pass(from: ReadableStream<Uint8Array>): Promise<void> {
    for await (const chunk of from) {
      this.#writing = true;
      await writeAll(this.to, this.filter.push(chunk));
      this.#writing = false;
      this.#chunks++;
    }
  }
}
