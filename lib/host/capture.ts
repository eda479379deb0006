import { Buffer } from "node:buffer";
import type { Exit, Host, RunOptions } from "./host.ts";

export interface Captured extends Exit {
  output: Buffer;
}

/** Runs a script and keeps its whole output. */
export async function capture(host: Host, script: string, options: Omit<RunOptions, "onData">): Promise<Captured> {
  const chunks: Buffer[] = [];
  const exit = await host.run(script, { ...options, onData: (chunk) => void chunks.push(Buffer.from(chunk)) });
  return { ...exit, output: Buffer.concat(chunks) };
}

/** Splits off the first `count` fields, each of which ends in NUL. */
export function takeFields(output: Buffer, count: number): { fields: string[]; rest: Buffer } {
  const fields: string[] = [];
  let start = 0;
  for (let end; fields.length < count && (end = output.indexOf(0, start)) >= 0; start = end + 1) {
    fields.push(output.toString("utf8", start, end));
  }
  return { fields, rest: output.subarray(start) };
}

/** The reason that a failed script gave, without the names of the shell and the file before it. */
export function causeOf({ status, errors }: Exit): string {
  const cause = errors.trim().split("\n")[0]!.split(": ").at(-1)!;
  return cause ? cause[0]!.toLowerCase() + cause.slice(1) : `exit status ${status}`;
}
