// A digest's times are seconds since 1970 as a wall clock shows them, since most logs name no zone.
import { Failure, usageFailure } from "../base/failure.ts";

export const MINUTE = 60, HOUR = 3600, DAY = 86_400;

/** The time where the logs are. */
export interface HostClock {
  /** Unix time. */
  readonly now: number;
  /** Seconds east of UTC. */
  readonly offset: number;
}

/** What `--since` and `--until` mean. `until` is the first moment that is outside. */
export interface TimeWindow {
  readonly since: number;
  readonly until: number;
  /** Whether either is counted back from now, so that it is on the host's clock whatever zone the log is in. */
  readonly isRelative: boolean;
}

export function localClock(): HostClock {
  return { now: Date.now() / 1000, offset: -new Date().getTimezoneOffset() * MINUTE };
}

/** From `+0200`, `-05:30` or `+02`. */
export function parseOffset(text: string): number {
  const [, sign, hours, minutes = 0] = /^([+-])(\d\d):?(\d\d)?$/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

export function formatOffset(offset: number): string {
  return offset ? `UTC${offset < 0 ? "-" : "+"}${formatTime(Math.abs(offset)).slice(11, 16)}` : "UTC";
}

/** `2026-05-04 02:00:00`. */
export function formatTime(time: number): string {
  return new Date(Math.floor(time) * 1000).toISOString().slice(0, 19).replace("T", " ");
}

const MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec";
export const MONTH_NAME = MONTHS.replace(/...(?!$)/g, "$&|");

/** From 1 to 12. */
export function monthNumber(name: string): number {
  return MONTHS.indexOf(name.slice(0, 3).toLowerCase()) / 3 + 1;
}

/** NaN for a day that does not exist. */
export function startOfDay(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && year >= 1970 && year < 3000 ? date.getTime() / 1000 : NaN;
}

/** The last such day that began no later than `latest`. */
export function lastDayBefore(latest: number, month: number, day: number): number {
  const year = new Date(latest * 1000).getUTCFullYear();
  // A 29 February may be eight years back.
  return Array.from({ length: 9 }, (_, back) => startOfDay(year - back, month, day)).find((at) => at <= latest) ?? NaN;
}

const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^s(?:ec(?:ond)?s?)?$/, 1],
  [/^m(?:in(?:ute)?s?)?$/, MINUTE],
  [/^h(?:(?:ou)?rs?)?$/, HOUR],
  [/^d(?:ays?)?$/, DAY],
  [/^w(?:eeks?)?$/, 7 * DAY],
];
const AGO = /^-?((?:\d+(?:\.\d+)? ?[a-z]+ ?)+?)(?:ago)?$/;
const MOMENT = new RegExp(
  `^(?:(?<word>today|yesterday)|(?<year>\\d{4})[-/](?<month>\\d\\d?)[-/](?<day>\\d\\d?)|` +
    `(?<name>${MONTH_NAME})[a-z]* (?<date>\\d\\d?)(?![\\d:]))?[ t]?` +
    `(?:(?<hour>\\d\\d?)(?::(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,]\\d+)?)?|(?= ?[ap]m)) ?(?<half>[ap]m)?` +
    ` ?(?<zone>z|utc|[+-]\\d\\d:?\\d\\d)?)?$`,
);

interface Moment {
  time: number;
  /** How long the moment that was named lasts: `--until 02:05` takes in that minute, and a date its whole day. */
  length: number;
  isRelative: boolean;
  /** A time of day and no more. */
  isBare: boolean;
}

/** Undefined if neither is given. A time of day is the last that has passed, and for `until` the first after `since`. */
export function parseWindow(since: string | undefined, until: string | undefined, clock: HostClock) {
  if (since === undefined && until === undefined) return undefined;
  const from = since === undefined ? undefined : parseMoment("since", since, clock);
  const to = until === undefined ? undefined : parseMoment("until", until, clock);
  if (from && to?.isBare) to.time = from.time + modulo(to.time - from.time, DAY);
  else if (to && from?.isBare) from.time = to.time + to.length - modulo(to.time + to.length - from.time, DAY);
  const window: TimeWindow = {
    since: from?.time ?? -Infinity,
    until: to ? to.time + to.length : Infinity,
    isRelative: Boolean(from?.isRelative || to?.isRelative),
  };
  if (window.since < window.until) return window;
  const message = `since (${formatTime(window.since)}) is later than until (${formatTime(to!.time)})`;
  // By another host's clock it may be right, and wrong usage would end a whole fleet's run.
  throw window.isRelative ? new Failure(message) : usageFailure(message);
}

export function describeWindow({ since, until }: TimeWindow): string {
  return [since > -Infinity && `from ${formatTime(since)}`, until < Infinity && `to ${formatTime(until - 1)}`]
    .filter(Boolean).join(" ");
}

function parseMoment(flag: string, typed: string, clock: HostClock): Moment {
  const text = typed.slice(0, 60).trim().toLowerCase().replace(/\s+/g, " ");
  const now = Math.floor(clock.now + clock.offset);
  const ago = text === "now" ? 0 : parseDuration(text);
  const moment = ago >= 0 ? { time: now - ago, length: 1, isRelative: true, isBare: false } : parseDate(text, clock);
  if (moment && moment.time >= 0) return moment;
  throw usageFailure(
    `${flag} is not a time: "${typed.slice(0, 60)}"`,
    'write it as 2h, 30m, 02:00, yesterday, "yesterday 14:00" or "2026-05-04 02:00"',
  );
}

function parseDuration(text: string): number {
  const parts = AGO.exec(text)?.[1]?.matchAll(/([\d.]+) ?([a-z]+)/g);
  const secondsOf = (unit: string) => UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN;
  return parts?.reduce((sum, [, count, unit]) => sum + Number(count) * secondsOf(unit!), 0) ?? NaN;
}

function parseDate(text: string, clock: HostClock): Moment | undefined {
  const { word, year, month, day, name, date, hour, minute, second, half, zone } = MOMENT.exec(text)?.groups ?? {};
  const isBare = !(word ?? year ?? name);
  if (isBare && !hour || Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 60) {
    return undefined;
  }
  const now = clock.now + clock.offset;
  let time = now - now % DAY - (word === "yesterday" ? DAY : 0);
  if (year) time = startOfDay(Number(year), Number(month), Number(day));
  if (name) time = lastDayBefore(now, monthNumber(name), Number(date));
  const hours = half ? Number(hour) % 12 + (half === "pm" ? 12 : 0) : Number(hour ?? 0);
  time = Math.round(time) + hours * HOUR + Number(minute ?? 0) * MINUTE + Number(second ?? 0);
  if (zone) time += clock.offset - (parseOffset(zone) || 0);
  if (isBare && time > now) time -= DAY;
  return { time, length: second ? 1 : hour ? MINUTE : DAY, isRelative: zone !== undefined, isBare };
}

function modulo(value: number, period: number): number {
  return (value % period + period) % period;
}
