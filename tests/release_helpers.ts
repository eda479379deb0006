import assert from "node:assert/strict";
import { must, writeFiles } from "./lab/process.ts";
import { startLab } from "./lab/session.ts";

export const PROJECT = Deno.realPathSync(new URL("..", import.meta.url));

export function temporaryDirectory() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "lab" }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** What a clone of the work tree holds: no tools and nothing built. */
export async function copyProject(path) {
  const names = Array.from(Deno.readDirSync(PROJECT), ({ name }) => name)
    .filter((name) => ![".git", ".tools", "dist"].includes(name));
  Deno.mkdirSync(path, { recursive: true });
  await must(["cp", "-R", ...names, path], { cwd: PROJECT });
  return path;
}

/** Runs scripts/dev of a copy with this Deno, outside any workflow. */
export function developerEnvironment(more = {}) {
  const path = `${Deno.execPath().replace(/\/[^/]*$/, "")}:${Deno.env.get("PATH")}`;
  return { ...Deno.env.toObject(), PATH: path, GITHUB_REPOSITORY: "", ...more };
}

/** The main job: a built-in prompt in a remote shell, from a directory whose own Deno and npm settings are broken. */
export async function assertMainJob(program) {
  await using lab = await startLab({ client: { program }, script: "The disk is full." });
  writeFiles(lab.client.home, { "deno.json": "{", "package.json": "{" });
  const terminal = await lab.login();
  assert.match(await terminal.command("echo 'No space left on device' | explain"), /The disk is full\./);
  assert.match(lab.provider.requests[0].text, /No space left on device/);
  await terminal.type("exit 7");
  assert.equal(await terminal.exited(), 7);
  await lab.server.waitUntilClean();
  assert.deepEqual(await lab.client.leftovers(), []);
}
