// What a digest says of itself: what was read, what was not, and by which clock.
import { formatBytes, formatCount, plural } from "../../base/units.ts";
import { oneLine } from "../../terminal/controls.ts";
import { formatOffset, formatTime } from "../clock.ts";
import type { Pattern } from "../condense/pattern.ts";
import { ERROR } from "../condense/severity.ts";
import { LONGEST_LINE } from "../read/entries.ts";
import { DENIED } from "../read/files.ts";
import type { LogSurvey } from "../survey.ts";

/** As many of the items as fit in about `room` characters, and a count of the rest. */
function listWithin(items: readonly string[], room: number): string {
  const shown = items.filter((item, index) => (room -= item.length + 2) >= 0 || index === 0);
  return oneLine(shown.join(", ") + (shown.length < items.length ? ` and ${items.length - shown.length} more` : ""));
}

/** The files by name. */
export function subjectOf({ readings }: LogSurvey): string {
  const names = readings.map(({ source }) => source.name);
  return names.length > 1 ? `${names.length} files (${listWithin(names, 1000)})` : oneLine(names[0] ?? "no file");
}

/** Files that were not read, or not to their end. Empty if there are none. */
export function describeUnread({ readings, skipped }: LogSurvey, room: number): string {
  const byReason = Map.groupBy(skipped, ({ reason }) => reason);
  return listWithin([
    ...readings.flatMap(({ source, fault }) => fault ? [`the end of ${source.name} (${fault})`] : []),
    ...[...byReason].sort(([a], [b]) => Number(b === DENIED) - Number(a === DENIED))
      .map(([reason, files]) => `${listWithin(files.map(({ name }) => name), room / 3)} (${reason})`),
  ], room);
}

/** Lines for the top of the text, in about `room` characters. */
export function describeSources(survey: LogSurvey, room: number): string {
  const files = survey.readings.map(({ source, lines, earliest, latest }) =>
    `${source.name} (${
      lines || !survey.options.window && !survey.options.fromGrep ? plural(lines, "line") : "no line chosen"
    }${
      latest > -Infinity && lines && !survey.options.window && !survey.options.fromGrep
        ? `, ${formatTime(earliest)} to ${formatTime(latest)}`
        : ""
    })`
  );
  const unread = describeUnread(survey, room / 3);
  return (files.length > 1 || unread ? `Read: ${listWithin(files, room * 2 / 3)}.\n` : "") +
    (unread && `Not read: ${unread}.\n`);
}

/** Empty for logs without timestamps. */
export function describeClock({ earliest, latest, clock, options }: LogSurvey): string {
  if (earliest > latest) return "";
  const zone = clock.offset === undefined ? "" : ` ${formatOffset(clock.offset)}`;
  const host = options.clock;
  return `The lines run from ${formatTime(earliest)} to ${formatTime(latest)}${zone}` +
    (clock.hasGuessedYear ? " (the year is assumed where lines give none)" : "") +
    (clock.hasConverted ? "; quoted lines keep the zones that they were written in" : "") +
    (host ? `. On the server it is now ${formatTime(host.now + host.offset)} ${formatOffset(host.offset)}.\n` : ".\n");
}

export function describeAmount({ condenser }: LogSurvey, scope: string): string {
  return `${plural(condenser.lines, "line")} (${formatBytes(condenser.bytes)}${scope && `; ${scope}`})`;
}

export function describeOmissions({ condenser, overlong, hasHoles }: LogSurvey, hidden: readonly Pattern[]): string {
  const lines = hidden.reduce((sum, { lines }) => sum + lines, 0);
  const errors = hidden.filter(({ severity }) => severity >= ERROR).length;
  const { ungrouped, ungroupedErrors } = condenser;
  const omissions = [
    hidden.length &&
    `${plural(hidden.length, "pattern")} (${formatCount(errors)} with errors) of ${plural(lines, "line")}`,
    ungrouped && `${plural(ungrouped, "line")} too varied to group (${formatCount(ungroupedErrors)} with errors)`,
    overlong && `all but the first ${formatBytes(LONGEST_LINE)} of ${plural(overlong, "line")}`,
  ].filter(Boolean);
  return `${omissions.length ? `left out: ${omissions.join(", ")}` : "every pattern is shown"}; ` +
    "of many values only the commonest, rarest and largest are listed" +
    (hasHoles ? "; a run of NULs, as copytruncate or a crash leaves, was skipped" : "");
}
