import { swallow } from "../../base/debug.ts";
import { Failure } from "../../base/failure.ts";
import { quote } from "../../base/sh.ts";
import { plural } from "../../base/units.ts";
import type { Config } from "../../config/config.ts";
import { promptNames } from "../../prompt/file/names.ts";
import { sourceOf } from "../../prompt/file/source.ts";
import { resolveSsh } from "../../ssh/resolve.ts";
import { captureSsh } from "../../ssh/spawn.ts";
import { lint } from "../prompts/lint.ts";

const ANSWER_MS = 3000;

export async function checkSsh(): Promise<string> {
  const { stderr } = await captureSsh(["-V"]);
  const version = stderr.split(/[,\n]/)[0]!;
  const [, major, minor] = version.match(/^OpenSSH\D*(\d+)\.(\d+)/) ?? [];
  // RemoteCommand, which we must be able to turn off, came with 7.6.
  if (!major || Number(major) * 10 + Number(minor) < 76) {
    throw new Failure(`ssh is ${version}`, { hint: "put OpenSSH 7.6 or later first in PATH" });
  }
  if (!await resolveSsh(["localhost"])) {
    throw new Failure("ssh rejects its config", { hint: "ssh -G localhost says why" });
  }
  return version;
}

export async function checkPrompts(config: Config): Promise<string> {
  const names = promptNames();
  const broken: string[] = [];
  for (const name of names) {
    const sound = await (async () => (await lint(sourceOf(name), config)).errors.length === 0)().catch(swallow);
    if (!sound) broken.push(name);
  }
  if (broken.length) throw new Failure(`errors in ${broken.join(", ")}`, { hint: "promptssh check lists them" });
  return plural(names.length, "prompt");
}

/** Each of `hosts` is ssh's arguments for one host. */
export async function checkMasters(hosts: readonly (readonly string[])[]): Promise<string> {
  const paths = new Set<string>();
  for (const sshArgs of hosts) {
    const path = (await resolveSsh(sshArgs))?.get("controlpath");
    if (path === undefined || paths.has(path) || !await Deno.lstat(path).catch(() => undefined)) continue;
    paths.add(path);
    const { success, signal } = await captureSsh(["-O", "check", ...sshArgs], {
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    if (success) continue;
    throw new Failure(`the control socket ${path} is ${signal ? "stuck" : "left from a master that has ended"}`, {
      hint: `rm ${quote(path)}`,
    });
  }
  return paths.size ? `${plural(paths.size, "control socket")} answering` : "no control socket in use";
}
