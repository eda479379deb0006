// Which files some paths stand for, and in what order they are read.
import type { Buffer } from "node:buffer";
import { Overflow } from "../../base/caller.ts";
import { Failure } from "../../base/failure.ts";
import { invoke } from "../../base/pack.ts";
import { plural } from "../../base/units.ts";
import { Denied, fileFailure, STATUS } from "../../host/files.ts";
import { type Host, takeFields } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { type HostClock, parseOffset } from "../clock.ts";
import { captureParts } from "./script.ts";
import { type Packing, packingOf } from "./unpack.ts";

const MOST_FILES = 1000;
const LARGEST_LISTING = 8 * 1024 ** 2;

export interface LogFile {
  /** For people. */
  readonly name: string;
  readonly path: string;
  /** Undefined for a pipe. */
  readonly size?: number;
  /** Unix time. */
  readonly changed?: number;
  readonly packing?: Packing;
}

/** A file and those that were rotated out of it. */
export interface RotatedLog {
  /** As much of the end of its path as tells it from the others. */
  readonly label: string;
  /** The oldest first. */
  readonly files: readonly LogFile[];
}

export interface SkippedFile {
  readonly name: string;
  readonly reason: string;
}

export interface LogListing {
  /** Undefined where there is no `date`. */
  readonly clock: HostClock | undefined;
  readonly unpackers: readonly string[];
  readonly logs: readonly RotatedLog[];
  readonly skipped: readonly SkippedFile[];
}

export const DENIED = "permission denied";
const REASONS: Readonly<Record<string, string>> = {
  denied: DENIED,
  hidden: "it is hidden",
  link: "it is a link to a directory",
  special: "it is not a regular file",
};

/** Looks into directories, and sets aside what is no log. With no paths it still tells the host's time. */
export async function listLogs(host: Host, paths: readonly string[], signal: AbortSignal): Promise<LogListing> {
  if (host.unavailable && !paths.length) return { logs: [], skipped: [], unpackers: [], clock: undefined };
  const tooMany = () =>
    new Failure(`there are over ${plural(MOST_FILES, "file")} in ${paths.slice(0, 3).join(", ")}`, {
      hint: "name a directory further down, or the files themselves",
    });
  const call = invoke("_ps_list_logs", ...paths.map(shellPath));
  const { parts: [header, ...items], ...exit } = await captureParts(host, { _ps_most_files: MOST_FILES }, call, {
    limit: LARGEST_LISTING,
    signal,
  }).catch((error) => {
    throw error instanceof Overflow ? tooMany() : error;
  });
  if (exit.status === STATUS.tooLarge) throw tooMany();
  if (exit.status !== 0) throw fileFailure("read", paths.join(", ") || "stdin", exit);

  const files = new Map<string, LogFile>();
  const skipped: SkippedFile[] = [];
  for (const item of items) {
    const { fields: [kind = "", path = "", details = "", changed], rest: start } = takeFields(item, 4);
    const name = path.replace(/^\.\/(?=.)/, "");
    if (kind === "missing") throw new Failure(`cannot read ${name}: no such file or directory`);
    const reason = Object.hasOwn(REASONS, kind) ? REASONS[kind] : whyUnreadable(name, start);
    if (reason) skipped.push({ name, reason });
    else if (kind === "pipe") files.set(path, { name, path });
    else {
      const [inode, , , , , size] = details.trim().split(/\s+/);
      const file = {
        name,
        path,
        size: Number(size) || 0,
        changed: Number(changed) || undefined,
        packing: packingOf(start),
      };
      // One file may be named twice, or be reached through a link as well.
      const identity = `${inode} ${start.toString("latin1")}`;
      if (!files.has(identity)) files.set(identity, file);
    }
  }
  if (files.size > MOST_FILES) throw tooMany();
  if (paths.length && !files.size) throw nothingToRead(paths, skipped);
  const { fields: [date = "", unpackers = ""] } = takeFields(header!, 2);
  return { clock: clockOf(date), unpackers: unpackers.split(" "), logs: groupRotated([...files.values()]), skipped };
}

function clockOf(date: string): HostClock | undefined {
  const [, now, offset] = /^(\d{9,10}) ([+-]\d{4})$/.exec(date) ?? [];
  return offset ? { now: Number(now), offset: parseOffset(offset) } : undefined;
}

/** These begin with as many NULs as a log that copytruncate has left a hole in. */
const LOGIN_RECORDS = /(?:^|\/)(?:[bwu]tmpx?|lastlog|faillog|tallylog)(?:[.-][^/]*)?$/;

function whyUnreadable(name: string, start: Buffer): string | undefined {
  if (name.includes("\ufffd")) return "its name is not UTF-8";
  const text = start.toString("latin1");
  if (text.startsWith("LPKSHHRH")) return "it is a binary journal, which journalctl --file reads";
  if (/^(?:\xff\xfe|\xfe\xff)/.test(text)) return "it is UTF-16, which iconv -f utf-16 -t utf-8 converts";
  if (LOGIN_RECORDS.test(name)) return "it holds binary login records, which last or lastlog reads";
  // deno-lint-ignore no-control-regex
  const controls = text.replace(/\0{16,}/g, "").match(/[\0-\x06\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;
  return controls > 16 && !packingOf(start) ? "it is not text" : undefined;
}

function nothingToRead(paths: readonly string[], skipped: readonly SkippedFile[]): Failure {
  const denied = skipped.find(({ reason }) => reason === DENIED);
  if (denied) return new Denied(`cannot read ${denied.name}: ${DENIED}`);
  const [first] = skipped;
  return new Failure(
    first ? `cannot read ${first.name}: ${first.reason}` : `there are no files in ${paths.join(", ")}`,
  );
}

const PACKED = /\.(?:gz|xz|zst|bz2)$/;
/** A number or a date after the name, or a date before its extension. */
const ROTATION =
  /(?:\.(?<age>\d{1,3}|old)|[._-](?<date>\d{4}-?\d\d-?\d\d[\dT_.-]*?))(?<extension>(?<!\.\d+)\.(?:log|txt|json))?$/;

export function groupRotated(files: readonly LogFile[]): RotatedLog[] {
  const named = files.map((file) => {
    const plain = file.name.replace(PACKED, "");
    const match = ROTATION.exec(plain);
    const { age, date, extension = "" } = match?.groups ?? {};
    // The file that is being written has neither, and comes last.
    const rank = age ? -1 - (Number(age) || 0) : date ? -1e3 : 0;
    return { file, base: plain.slice(0, match?.index) + extension, rank, date: date ?? "" };
  });
  const groups = [...Map.groupBy(named, ({ base }) => base)];
  const endOf = (path: string, parts: number) => path.split("/").slice(-parts).join("/");
  let parts = 1;
  while (new Set(groups.map(([base]) => endOf(base, parts))).size < groups.length) parts++;
  return groups.map(([base, members]) => ({
    label: endOf(base, parts),
    files: members.sort((a, b) => a.rank - b.rank || (a.date < b.date ? -1 : a.date > b.date ? 1 : 0))
      .map(({ file }) => file),
  }));
}
