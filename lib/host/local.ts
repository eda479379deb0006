import stopScript from "../../shell/stop.sh" with { type: "text" };
import { drain, unlessAborted } from "../base/async.ts";
import { swallow } from "../base/debug.ts";
import { invoke, pack } from "../base/pack.ts";
import { escape } from "../base/sh.ts";
import { ERROR_BYTES, type Exit, type Host, type RunOptions } from "./host.ts";

// The script is the first line of stdin, and `read` takes no more than that. Ctrl-C is ignored, since it would end the
// shell before its children could be found and stopped.
const RUN_FIRST_LINE = 'trap "" INT; IFS= read -r _ps_script && eval "$(printf %b "$_ps_script")"';

/** This machine, in this process's directory and environment. */
export function localHost(): Host {
  return { name: "local", ownsTerminal: true, run };
}

async function run(script: string, options: RunOptions): Promise<Exit> {
  const { stdin, signal = new AbortController().signal } = options;
  signal.throwIfAborted();
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", RUN_FIRST_LINE],
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  let running = true;
  child.status.then(() => running = false);
  const line = `${escape(stdin ? script : `exec </dev/null\n${script}`)}\n`;
  const over = new AbortController();
  const until = { signal: over.signal };
  // The script may well end without reading its stdin.
  new Blob([line, (stdin ?? "") as BlobPart]).stream().pipeTo(child.stdin).catch(swallow);
  const output = drain(child.stdout.pipeThrough(new TransformStream(), until), options);
  const errors = firstErrors(child.stderr.pipeThrough(new TransformStream(), until));
  try {
    const [{ code }] = await unlessAborted(Promise.all([child.status, output, errors]), signal);
    return { status: code, errors: await errors };
  } catch (error) {
    if (running) await stopTree(child.pid);
    throw error;
  } finally {
    over.abort();
  }
}

async function firstErrors(stream: AsyncIterable<Uint8Array>): Promise<string> {
  const kept: number[] = [];
  for await (const chunk of stream) kept.push(...chunk.subarray(0, ERROR_BYTES - kept.length));
  return new TextDecoder().decode(Uint8Array.from(kept));
}

/** Stops a process on this machine and all that descends from it. */
export async function stopTree(pid: number): Promise<void> {
  // Detached, since a second Ctrl-C in the middle would leave the tree frozen.
  await new Deno.Command("/bin/sh", {
    args: ["-c", `${pack(stopScript)}\n${invoke("_ps_stop", pid)}`],
    stdin: "null",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn().status;
}
