import {
  DAY,
  type HostClock,
  HOUR,
  lastDayBefore,
  MINUTE,
  MONTH_NAME,
  monthNumber,
  parseOffset,
  startOfDay,
} from "../clock.ts";

/** How far into a line a timestamp is looked for. */
const REACH = 600;
const LONGEST_DATE = 32;
const WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?";

/** What may stand just before a time of day. */
const DATES = [
  // ISO 8601, nginx's errors, Go and Gin
  "(?<year>\\d{4})[-/.](?<month>\\d\\d)[-/.](?<day>\\d\\d)(?:[T_\\t]|,? {1,2}| - )",
  // The common log format, HAProxy, Redis, Tomcat and PHP
  `${WEEKDAY}(?<day>\\d\\d?)[/ -](?<name>${MONTH_NAME})[/ -](?<year>\\d{4})[: ]`,
  // syslog, Apache's errors and java.util.logging
  `${WEEKDAY}(?<name>${MONTH_NAME}) {1,2}(?<day>\\d\\d?)(?:,? (?<year>\\d{4}))?,? {1,2}`,
  "(?<month>0?[1-9]|1[0-2])/(?<day>\\d\\d?)/(?<year>\\d{4}),? ",
  "(?<day>\\d\\d?)[./-](?<month>\\d\\d?)[./-](?<year>\\d{4}),? ",
  // glog, as in Kubernetes
  "\\b[IWEF](?<month>\\d\\d)(?<day>\\d\\d) ",
  // Android
  "(?<=^\\[?)(?<month>\\d\\d)-(?<day>\\d\\d) ",
  // ISO 8601 without its dashes
  "(?<year>20\\d\\d)(?<month>\\d\\d)(?<day>\\d\\d)[T -]",
  // MariaDB
  "(?<=^|# Time: )(?<year>\\d\\d)(?<month>\\d\\d)(?<day>\\d\\d) {1,2}",
].map((source) => new RegExp(`(?<!\\d)${source}$`, "i"));

/** What may follow it. */
const ZONE = /(?: (?<half>[AP]M)\b)?(?: ?(?<zone>Z\b|UTC\b|GMT\b|[+-](?:0\d|1[0-4])(?::?[034][05])?(?![\d.:])))?/y;
const LATE_YEAR = /(?: [A-Z]{3,4})? (20\d\d)\b/y;
/** Unix time, as Squid, auditd, Nagios and JSON loggers write it, in seconds or any finer unit. */
const UNIX_TIME = /(?<=^\[?|audit\(|(?:time|ts|timestamp)(?:" ?: ?"?|=))[12]\d{9}(?:\.\d+|(?:\d{3}){0,3})(?![\d.])/i;

const COLON = 58, DOT = 46, COMMA = 44, QUOTE = 39;

/** Puts every timestamp of a digest on one clock. */
export class DigestClock {
  /** Seconds east of UTC. Undefined until a timestamp names a zone, where the clock is the log's own. */
  offset: number | undefined;
  /** Whether some timestamps read otherwise than the times that the digest gives for them. */
  hasConverted = false;
  hasGuessedYear = false;

  /** With `isHosts` it is the host's clock, whatever zone the timestamps are in. */
  constructor(readonly host: HostClock, isHosts: boolean) {
    if (isHosts) this.offset = host.offset;
  }

  /** What to add to a time in that zone. */
  shiftFrom(zone: number): number {
    const shift = (this.offset ??= zone) - zone;
    // The same place in its other season. Lines without a zone were written by that clock too.
    if (Math.abs(shift) === HOUR && zone !== 0 && this.offset !== 0) return 0;
    this.hasConverted ||= shift !== 0;
    return shift;
  }
}

/** Finds the timestamp of each line. Neighbouring lines share a date and a zone, so these are parsed only when they change. */
export class TimestampReader {
  time = NaN;
  start = -1;
  end = -1;
  #date = "";
  #day = NaN;
  #hasYear = false;
  /** With the characters after it that show it to have ended. */
  #zone = "\n";
  #zoneLength = 0;
  #shift = 0;
  #half: string | undefined;
  #isUnix = false;
  /** The start of the last line, if that is its timestamp. In a busy log the next line starts alike. */
  #repeatable = "";

  /** No date is later than `latest`, which settles the year of one that has none. */
  constructor(private readonly clock: DigestClock, private readonly latest: number) {}

  /** Sets the fields if there is one. */
  read(line: string): boolean {
    if (this.#isRepeated(line)) return true;
    this.#repeatable = "";
    if (this.#isUnix && this.#readUnixTime(line)) return true;
    for (let at = line.indexOf(":"); at > 0 && at < REACH; at = line.indexOf(":", at + 1)) {
      if (line.charCodeAt(at + 3) !== COLON || !this.#readAt(line, at)) continue;
      this.#isUnix = false;
      if (this.start <= 1 && this.end + 3 <= line.length) this.#repeatable = line.slice(0, this.end + 3);
      return true;
    }
    return !this.#isUnix && (this.#isUnix = this.#readUnixTime(line));
  }

  #isRepeated(line: string): boolean {
    return this.#repeatable !== "" && line.slice(0, this.#repeatable.length) === this.#repeatable;
  }

  #readUnixTime(line: string): boolean {
    const match = line.length >= 10 && UNIX_TIME.exec(line.slice(0, REACH));
    if (!match) return false;
    const { 0: digits, index } = match;
    const time = Number(digits) / (digits.includes(".") ? 1 : 10 ** (digits.length - 10));
    if (time > this.clock.host.now + 366 * DAY) return false;
    this.time = time + (this.clock.offset ??= this.clock.host.offset);
    this.start = index;
    this.end = index + digits.length;
    return true;
  }

  /** `colon` is the one after the hour. */
  #readAt(line: string, colon: number): boolean {
    const hourStart = isDigit(line.charCodeAt(colon - 2)) ? colon - 2 : colon - 1;
    let hour = hourStart === colon - 2 ? twoDigits(line, hourStart) : line.charCodeAt(hourStart) - 48;
    let seconds = twoDigits(line, colon + 1) * MINUTE + twoDigits(line, colon + 4);
    if (!(hour >= 0 && hour < 24 && seconds <= HOUR) || !this.#readDate(line, hourStart)) return false;
    const start = hourStart - this.#date.length;
    // A value in a query.
    if (line.charCodeAt(start - 1) === QUOTE) return false;
    let end = colon + 6;
    const mark = line.charCodeAt(end);
    if ((mark === DOT || mark === COMMA) && isDigit(line.charCodeAt(end + 1))) {
      for (let unit = 0.1; isDigit(line.charCodeAt(++end)); unit /= 10) seconds += (line.charCodeAt(end) - 48) * unit;
    }
    if (!line.startsWith(this.#zone, end)) this.#readZone(line, end);
    end += this.#zoneLength;
    if (this.#half) hour = hour % 12 + (this.#half === "PM" ? 12 : 0);
    let day = this.#day;
    LATE_YEAR.lastIndex = end;
    const year = !this.#hasYear && line.charCodeAt(end + 1) <= 90 && LATE_YEAR.exec(line);
    if (year) {
      const date = new Date(day * 1000);
      day = startOfDay(Number(year[1]), date.getUTCMonth() + 1, date.getUTCDate()) || day;
      end = LATE_YEAR.lastIndex;
    } else if (!this.#hasYear) this.clock.hasGuessedYear = true;
    this.time = day + hour * HOUR + seconds + this.#shift;
    this.start = start;
    this.end = end;
    return true;
  }

  #readDate(line: string, end: number): boolean {
    const start = end - this.#date.length;
    if (this.#date && start >= 0 && line.startsWith(this.#date, start) && !isDigit(line.charCodeAt(start - 1))) {
      return true;
    }
    const before = line.slice(Math.max(0, end - LONGEST_DATE), end);
    for (const format of DATES) {
      const match = format.exec(before);
      if (!match) continue;
      const { year, month, name, day } = match.groups!;
      const date = [name ? monthNumber(name) : Number(month), Number(day)] as const;
      const time = year ? startOfDay(Number(year.padStart(4, "20")), ...date) : lastDayBefore(this.latest, ...date);
      if (Number.isNaN(time)) return false;
      [this.#date, this.#day, this.#hasYear] = [match[0], time, year !== undefined];
      return true;
    }
    return false;
  }

  #readZone(line: string, at: number): void {
    ZONE.lastIndex = at;
    const { 0: text, groups: { half, zone } = {} } = ZONE.exec(line)!;
    this.#zone = line.slice(at, at + Math.max(text.length + 1, 3)).padEnd(3, "\n");
    this.#zoneLength = text.length;
    this.#half = half;
    this.#shift = zone ? this.clock.shiftFrom(parseOffset(zone) || 0) : 0;
  }
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

function twoDigits(line: string, at: number): number {
  const [tens, ones] = [line.charCodeAt(at), line.charCodeAt(at + 1)];
  return isDigit(tens) && isDigit(ones) ? (tens - 48) * 10 + ones - 48 : NaN;
}
