import type { Buffer } from "node:buffer";
import bytesScript from "../../../shell/tools/bytes.sh" with { type: "text" };
import locateScript from "../../../shell/tools/locate.sh" with { type: "text" };
import readScript from "../../../shell/tools/read.sh" with { type: "text" };
import { Failure } from "../../base/failure.ts";
import { assign, invoke, pack } from "../../base/pack.ts";
import { fileFailure } from "../../host/files.ts";
import { capture, takeFields } from "../../host/host.ts";
import { shellPath } from "../../host/paths.ts";
import { type Context, finished } from "../context.ts";
import { DEFAULT_LIMITS, type ToolArguments } from "../definitions.ts";
import * as text from "../text.ts";
import type { Plan, ToolResult } from "../types.ts";
import { MOST_FILE_BYTES } from "./change.ts";

const READ = pack(bytesScript, locateScript, readScript);
/** A file up to this size travels whole, even for a range. */
const SMALL_BYTES = 16_384;
/** Providers take 5 MB of base64. */
const IMAGE_BYTES = 3_750_000;
const END_BYTES = 6000;
const RANGE_BYTES = text.RESULT_BYTES + 4000;
const LIST_BYTES = 1_000_000;
const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
// deno-lint-ignore no-control-regex
const IMAGE_STARTS = { png: /^\x89PNG\r\n\x1a\n/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

export async function planRead(
  { host, path, seen, atHand, signal }: Context,
  args: ToolArguments<"read">,
): Promise<Plan> {
  const [offset, limit] = [args.offset || 1, args.limit ?? DEFAULT_LIMITS.read];
  const wholeBytes = IMAGE_NAME.test(path) ? IMAGE_BYTES : SMALL_BYTES;
  const endBytes = offset === 1 && args.limit === undefined ? END_BYTES : 0;
  const script = `${READ}\n` + assign({
    _ps_most_stamped: MOST_FILE_BYTES,
    _ps_most_whole: wholeBytes,
    _ps_first_line: offset,
    _ps_lines: limit + 1,
    _ps_bytes: RANGE_BYTES,
    _ps_end_bytes: endBytes,
  }) + invoke("_ps_read", shellPath(path));
  const answer = await capture(host, script, { limit: wholeBytes + 2 * RANGE_BYTES, signal });
  const { fields: [resolved = path, size, stamp = "", kind], rest } = takeFields(answer.output, 4);
  if (answer.status !== 0 || (answer.errors && rest.length === 0)) throw fileFailure("read", path, answer);

  const file = { path, size: Number(size), offset, limit };
  const split = kind !== "range" ? rest.length : rest.length - Math.min(endBytes, file.size);
  const [body, end] = [rest.subarray(0, split), rest.subarray(split)];
  const result = imageOf(body, file) ?? describe(kind !== "range", body, end, file);
  const whole = kind !== "range" || (offset === 1 && body.length === file.size);
  return {
    files: [resolved],
    texts: [path, resolved].map((path) => ({ path, text: text.decode(rest) })),
    run() {
      seen.set(resolved, whole ? { hash: text.hashOf(body) } : { stamp });
      if (kind === "writable") atHand.keep(resolved, body);
      return Promise.resolve(result);
    },
  };
}

interface ReadRequest {
  path: string;
  size: number;
  offset: number;
  limit: number;
}

function imageOf(body: Buffer, { path, size }: ReadRequest): ToolResult | undefined {
  const [type] = Object.entries(IMAGE_STARTS).find(([, start]) => start.test(body.toString("latin1", 0, 12))) ?? [];
  if (!type) return undefined;
  if (body.length < size) {
    const why = size > IMAGE_BYTES ? `the most is ${IMAGE_BYTES}` : `its name must end in .${type}`;
    throw new Failure(`cannot show ${path}, an image of ${size} bytes: ${why}`);
  }
  const image = { mimeType: `image/${type}`, data: body.toString("base64") };
  return { text: `${path}: ${image.mimeType}, ${size} bytes`, image };
}

function describe(whole: boolean, body: Buffer, end: Buffer, { path, size, offset, limit }: ReadRequest): ToolResult {
  const content = text.decode(body);
  if (text.isBinary(content)) return text.withNote("", `${path} is a binary file of ${size} bytes`);
  const all = content.split(/(?<=\n)/).filter(Boolean);
  const lines = whole ? all.slice(offset < 0 ? offset : offset - 1) : all;
  if (lines.length === 0) {
    if (offset <= 1) return text.withNote("", "the file is empty");
    throw new Failure(`${path} has ${whole ? `only ${all.length}` : `fewer than ${offset}`} lines`);
  }

  const wanted = text.showNuls(lines.slice(0, limit).join(""));
  const more = lines.length > limit || (!whole && body.length >= RANGE_BYTES);
  if (!more && text.headOf(wanted, text.RESULT_BYTES) === wanted) return { text: wanted };

  const shown = text.headOf(wanted, text.RESULT_BYTES - end.length);
  const count = text.countLines(shown);
  const next = offset + Math.max(count, 1);
  const what = count ? `lines ${offset} to ${next - 1}` : `only the start of line ${offset}, which is very long`;
  // The files in /proc claim to be empty.
  const total = size ? `; the file has ${size} bytes` : "";
  const note = `Showing ${what}${total}.${next ? ` Continue with offset=${next}.` : ""}`;
  const last = text.tailOf(text.showNuls(text.fromLineStart(text.decode(end))), END_BYTES);
  return { text: `${text.withNewline(shown)}[${note}${last ? ` It ends with:]\n${last}` : "]"}`, own: note };
}

export interface Listing {
  /** With links resolved. */
  path: string;
  /** Sorted. A directory ends in `/`, another link in `@`. */
  entries: string[];
  complete: boolean;
}

export async function list({ host, path, signal }: Pick<Context, "host" | "path" | "signal">): Promise<Listing> {
  const script = `${READ}\n${invoke("_ps_list", shellPath(path), LIST_BYTES)}`;
  const answer = await capture(host, script, { limit: 2 * LIST_BYTES, signal });
  if (answer.status !== 0) throw fileFailure("list", path, answer);
  const [resolved, ...entries] = takeFields(answer.output, Infinity).fields;
  return { path: resolved!, entries: entries.sort(), complete: answer.output.length < LIST_BYTES };
}

export async function planList(context: Context, { limit = DEFAULT_LIMITS.ls }: ToolArguments<"ls">): Promise<Plan> {
  const { entries, complete } = await list(context);
  const shown = entries.slice(0, limit).map((name) => `${name.replaceAll("\n", "\\n")}\n`).join("");
  const total = `${complete ? "" : "over "}${entries.length}`;
  const note = entries.length > limit || !complete ? `Showing at most ${limit} of ${total} entries.` : "";
  return finished(text.withNote(text.bothEnds(shown), shown ? note : "the directory is empty"));
}
