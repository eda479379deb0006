import type { Buffer } from "node:buffer";
import digestScript from "../../../shell/digest.sh" with { type: "text" };
import bytesScript from "../../../shell/tools/bytes.sh" with { type: "text" };
import { assign, pack } from "../../base/pack.ts";
import { capture, type Exit, type Host } from "../../host/host.ts";

/** shell/digest.sh with its settings, and a line that calls it. */
export function digestCall(settings: Readonly<Record<string, string | number>>, call: string): string {
  return `${pack(bytesScript, digestScript)}\n${assign(settings)}${call}`;
}

/** Runs a call that prints a boundary between parts, which may hold any bytes. */
export async function captureParts(
  host: Host,
  settings: Readonly<Record<string, string | number>>,
  call: string,
  options: { limit: number; signal: AbortSignal },
): Promise<Exit & { parts: Buffer[] }> {
  const boundary = crypto.randomUUID();
  const { output, ...exit } = await capture(host, digestCall({ ...settings, _ps_boundary: boundary }, call), options);
  const parts: Buffer[] = [];
  let start = 0;
  for (let end; (end = output.indexOf(boundary, start)) >= 0; start = end + boundary.length) {
    parts.push(output.subarray(start, end));
  }
  return { ...exit, parts: [...parts, output.subarray(start)] };
}
