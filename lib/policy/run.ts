import { messageOf, statusOf } from "../base/failure.ts";
import type { Masker } from "../privacy/masker.ts";
import { createMasker, redact } from "../privacy/redact.ts";
import { type CallRecord, type Outcome, type Read, type RunKind, runSaver } from "../store/runs.ts";
import { rememberAddress } from "./identity.ts";
import { admitCall } from "./limits.ts";
import { Refusal, type Scope } from "./scope.ts";

export interface RecordOptions {
  kind: RunKind;
  /** The prompt or the tool; `agent` for a step of the agent's model. */
  name: string;
  /** A tool's command or path. Secrets are taken out before it is stored. */
  detail?: string;
  /** For whoever holds a conversation across runs, from `createMasker`. Otherwise the run has its own. */
  masker?: Masker;
  /** Tells a cancelled run from a failed one. */
  signal?: AbortSignal;
}

const MOST_LISTED = 50;

/** One line of `promptssh log` in the making. Nested prompts share the run of the prompt that was typed. */
export class Run {
  /** Who allowed or refused a tool, in a word or two: `approved`, `allow rule`, `denied`. */
  decision?: string;
  /** For work that ends badly without throwing, such as a denied tool or a command that exits 1. */
  outcome?: Outcome;
  error?: string;
  detail?: string;
  /** How many secrets were masked. The gateway counts those in what it sends. */
  masked = 0;
  readonly calls: CallRecord[] = [];
  /** Those that have left in this run. */
  readonly placeholders = new Set<string>();

  readonly #reads: Read[] = [];
  readonly #save = runSaver();
  readonly #at = Date.now();
  #masker?: Masker;
  #admitted = 0;
  #requests = 0;
  #saved?: Outcome;

  constructor(readonly scope: Scope, private readonly options: RecordOptions) {}

  get masker(): Masker {
    return this.#masker ??= this.options.masker ?? createMasker(this.scope.config);
  }

  set masker(masker: Masker) {
    this.#masker = masker;
  }

  /** Notes something that was read from the host, by its name and size. Set `bytes` on the result once it is known. */
  read(kind: Read["kind"], name?: string, bytes?: number): Read {
    const read = { kind, name, bytes };
    this.#reads.push(read);
    return read;
  }

  /** Counts against `max_calls_per_minute`, or throws. */
  admit(): void {
    admitCall(this.scope);
    this.#admitted++;
  }

  /** The first request to a model was counted with the run itself. */
  admitRequest(): void {
    if (++this.#requests > this.#admitted) this.admit();
  }

  /** For a change to a run that may have ended. */
  saveAgain(): void {
    this.save(this.#saved);
  }

  /** Queues the run's present state for the store. */
  save(outcome: Outcome = "unfinished"): void {
    this.#saved = outcome;
    const clean = (text: string | undefined, most: number) =>
      text && redact(this.scope.config, this.masker, text, most);
    const reads = this.#reads.slice(0, MOST_LISTED).map((read) => ({ ...read, name: clean(read.name, 300) }));
    const unlisted = this.#reads.slice(MOST_LISTED);
    const bytes = unlisted.reduce((sum, read) => sum + (read.bytes ?? 0), 0);
    if (unlisted.length) reads.push({ kind: unlisted[0]!.kind, name: `and ${unlisted.length} more`, bytes });
    this.#save({
      at: this.#at,
      host: this.scope.identity,
      kind: this.options.kind,
      name: clean(this.options.name, 100)!,
      detail: clean(this.detail ?? this.options.detail, 4000),
      decision: clean(this.decision, 200),
      reads,
      calls: this.calls.map((call) => ({ ...call })),
      masked: this.masked,
      admitted: this.#admitted,
      milliseconds: Date.now() - this.#at,
      outcome,
      error: clean(this.error, 300),
    });
  }
}

/** When each scope's last refusal for its rate was logged. A flood of them must not push other runs out of the log. */
const lastFlood = new WeakMap<Scope, number>();
const remembered = new WeakSet<Scope>();

/**
 * Does `work` on the record: it is in `promptssh log` however it ends, as `refused` if it throws a `Refusal`.
 * Every kind but `tool`, which a counted step of the agent asked for, counts against `max_calls_per_minute`.
 */
export async function withRun<T>(scope: Scope, options: RecordOptions, work: (run: Run) => Promise<T>): Promise<T> {
  const run = new Run(scope, options);
  if (scope.address !== undefined && !remembered.has(scope)) rememberAddress(scope.identity, scope.address);
  remembered.add(scope);
  let admitted = false;
  try {
    if (options.kind !== "tool") run.admit();
    admitted = true;
    run.save();
    const result = await work(run);
    run.save(run.outcome ?? "ok");
    return result;
  } catch (error) {
    if (!admitted) {
      if (Date.now() - (lastFlood.get(scope) ?? 0) < 10_000) throw error;
      lastFlood.set(scope, Date.now());
    }
    run.error ??= messageOf(error);
    const cancelled = options.signal?.aborted || statusOf(error) > 128;
    run.save(run.outcome ?? (error instanceof Refusal ? "refused" : cancelled ? "cancelled" : "failed"));
    throw error;
  }
}
