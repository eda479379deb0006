import type { Link } from "../../channels/channel.ts";
import { type ConcreteChannel, openChannel } from "../../channels/choose.ts";
import { installLine } from "../../channels/install.ts";
import { MasterFailure } from "../../channels/mux.ts";
import { Switchboard } from "../../channels/switchboard.ts";
import adopt from "../../shell/channel/adopt.sh" with { type: "text" };
import adopted from "../../shell/channel/adopted.sh" with { type: "text" };
import define from "../../shell/login/define.sh" with { type: "text" };
import rcFish from "../../shell/login/rc.fish" with { type: "text" };
import { pause } from "../base/async.ts";
import { debug, swallow } from "../base/debug.ts";
import { Failure } from "../base/failure.ts";
import { pack } from "../base/pack.ts";
import { sweepLocalDirectories } from "../ssh/local_directory.ts";
import { report } from "../terminal/report.ts";
import { returnMemorySoon } from "./memory.ts";
import type { Session } from "./session.ts";

/** From OpenSSH 10.1 keystrokes are not padded while a forward is open, and a sudo password may follow any prompt. */
const IDLE_MS = { padded: 500, unpadded: 10_000 };
/** A caller's request may overtake the end of the link that it found closed. */
const OVERTAKE_MS = 1000;

/** Opens a channel when a caller on the server asks for one, and answers its calls. */
export class PromptServer {
  /** Resolves when no link is being opened or served. */
  settled: Promise<void> = Promise.resolve();
  readonly #commands = import("./commands.ts");
  #busy = false;
  #channel: ConcreteChannel | undefined;
  #current: { link: Link; switchboard: Switchboard; relay: string } | undefined;
  #replaced: string | undefined;
  #wantedAt = -Infinity;
  #eager: readonly string[] = [];

  constructor(private readonly session: Session) {
    this.#commands.catch(swallow);
    // A single command gains nothing from what makes later calls quick.
    if (!session.plan.terminal) return;
    sweepLocalDirectories();
    import("./prepare.ts").then(({ prepareCalls }) =>
      prepareCalls(session.ssh.scope, session.master.signal, (names) => {
        this.#eager = names;
        this.#announceEager();
      })
    ).catch(swallow);
  }

  /** `relay` is the one that the caller found dead. Callers that ask at the same time share one link. */
  want(relay: string): void {
    if (!this.#busy) return void (this.settled = this.#run());
    if (!this.#current) return;
    this.#wantedAt = performance.now();
    if (relay !== this.#current.relay) return;
    this.#replaced = relay;
    this.#current.link.close();
  }

  async #run(): Promise<void> {
    this.#busy = true;
    try {
      do {
        this.#wantedAt = -Infinity;
        await this.#serve(await this.#open());
      } while (performance.now() - this.#wantedAt < OVERTAKE_MS);
    } catch (error) {
      await this.#explain(error);
    } finally {
      this.#busy = false;
    }
  }

  async #open(): Promise<Link> {
    const { plan, master } = this.session;
    const open = () => openChannel(plan.settings.channel, master, this.#channel);
    const { name, link } = await open().catch(async (error) => {
      if (!this.#channel) throw error;
      // Under MaxSessions 2, sshd may still count the session that has just ended.
      await pause(300, master.signal);
      return open();
    });
    this.#channel = name;
    return link;
  }

  async #serve(link: Link): Promise<void> {
    const { plan, master, ssh: { scope, screen } } = this.session;
    if (master.signal.aborted) return link.close();
    const ended = new AbortController();
    master.signal.addEventListener("abort", () => link.close(), { signal: ended.signal });
    const facts = { scope, screen, channel: this.#channel!, directory: master.directory, terminal: plan.terminal };
    const [boundary, spool] = [crypto.randomUUID(), plan.settings.max_input_bytes];
    let ready = false;
    const switchboard: Switchboard = new Switchboard(link, {
      boundary,
      spool,
      idleMs: this.#channel === "fifo" ? undefined : IDLE_MS[plan.padsKeystrokes ? "padded" : "unpadded"],
      serve: async (call) => (await this.#commands).answer(call, facts).finally(returnMemorySoon),
      onReady: (relay) => {
        if (ready) return;
        debug("channel: the relay is ready");
        ready = true;
        this.#current = { link, switchboard, relay };
        this.#announceEager();
      },
    });
    const line = installLine({
      boundary,
      spool,
      late: { ...plan.bootstrap.late, ...adoptionFiles() },
      replaced: this.#replaced,
      lacking: plan.login ? this.session.lacksFiles() : undefined,
    });
    this.#replaced = undefined;
    link.write(new TextEncoder().encode(line)).catch(swallow);
    try {
      await switchboard.run();
    } finally {
      debug("channel: the link has ended");
      ended.abort();
      this.#current = undefined;
    }
    if (!ready) throw new RelayFailure();
  }

  /** A call that has sent its stdin cannot be made again, so none does over a link that closes when idle. */
  #announceEager(): void {
    if (this.#channel === "fifo") this.#current?.switchboard.write(`- !eager ${this.#eager.join(" ")}`);
  }

  /** The caller says by itself that the server allows no channel. Any other reason is known only here. */
  async #explain(error: unknown): Promise<void> {
    const { plan, master, ssh } = this.session;
    const refused = error instanceof Failure && !(error instanceof RelayFailure || error instanceof MasterFailure);
    if (refused && plan.settings.channel === "auto" && !master.forced) return;
    // The reason may only be that the session was ending.
    await pause(100, master.signal);
    if (!master.signal.aborted) ssh.say(report(error));
  }
}

/** What the line that `promptssh status` prints reads. */
function adoptionFiles(): Record<string, string> {
  return { adopt: pack(adopt), "adopt.sh": pack(define, adopted), "adopt.fish": pack(rcFish) };
}

class RelayFailure extends Failure {
  constructor() {
    super("the channel opened, but its relay could not start on the server", {
      hint: "is its disk full, or has the account run out of processes (ulimit -u)?",
    });
  }
}
