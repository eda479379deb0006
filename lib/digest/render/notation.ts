import { oneLine } from "../../terminal/controls.ts";
import { formatTime } from "../clock.ts";
import { abridge, decode, type LogEntry } from "../entry.ts";
import type { LogSurvey } from "../survey.ts";
import type { DigestSecrets } from "./secrets.ts";

/** How one digest writes times and quotes entries. */
export class Notation {
  /** How much of `2026-05-04 02:00:00` all of its times share. */
  readonly #shared: number;
  readonly #labels: readonly string[];
  readonly #hasSeveralFiles: boolean;

  constructor({ earliest, latest, options, readings }: LogSurvey, readonly secrets: DigestSecrets) {
    const [first, last] = earliest <= latest ? [formatTime(earliest), formatTime(latest)] : ["", ""];
    this.#shared = [11, 5, 0].find((length) => first.slice(0, length) === last.slice(0, length))!;
    this.#labels = options.labels.length > 1 ? options.labels.map(oneLine) : [];
    this.#hasSeveralFiles = readings.length > 1;
  }

  time(time: number): string {
    return formatTime(time).slice(this.#shared);
  }

  minute(time: number): string {
    return this.time(time).slice(0, -3);
  }

  /** Empty for times that are not known. */
  span(first: number, last: number): string {
    if (!(first <= last && last < Infinity)) return "";
    const [from, to] = [this.time(first), this.time(last)];
    return from === to ? `at ${from}` : `${from} to ${from.slice(0, -8) === to.slice(0, -8) ? to.slice(-8) : to}`;
  }

  /** Whether a reader can see the entry's time in it, if it has one: not in Unix time, or in another zone. */
  showsTime({ text, time, stampStart, stampEnd }: LogEntry): boolean {
    return Number.isNaN(time) || text.slice(stampStart, stampEnd).includes(formatTime(time).slice(-8));
  }

  /** Empty where there is only one log. */
  labelOf(log: number): string {
    return this.#labels[log] ?? "";
  }

  /** Where to find the entry again. Empty if its number is not that of the file. */
  place({ source, line }: LogEntry): string {
    if (!source.isNumbered) return "";
    const file = oneLine(source.name.split("/").at(-1)!);
    return `line ${line}${this.#hasSeveralFiles && file !== this.labelOf(source.log) ? ` of ${file}` : ""}`;
  }

  quote(entry: LogEntry, longestLine: number): string {
    return abridge(decode(this.secrets.textOf(entry)), longestLine);
  }

  /** For among entries of other logs. */
  labelled(entry: LogEntry, text: string): string {
    const label = this.labelOf(entry.source.log);
    return label ? `[${label}] ${text}` : text;
  }
}
