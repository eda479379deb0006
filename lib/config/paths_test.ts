import assert from "node:assert/strict";
import { must } from "../../tests/lab/process.ts";

Deno.test("without HOME, our directories are in the account's home", async () => {
  const home = (await must(["sh", "-c", 'eval "echo ~$(id -un)"'])).trim();
  // In a process of its own, since tests share the environment.
  const script = `
    import { configDirectory, stateDirectory } from "${import.meta.resolve("./paths.ts")}";
    for (const lose of [() => Deno.env.set("HOME", ""), () => Deno.env.delete("HOME")]) {
      lose();
      console.log(configDirectory(), stateDirectory());
    }`;
  const scratch = Deno.makeTempDirSync();
  try {
    assert.equal(
      await must([Deno.execPath(), "eval", "--no-config", script], { env: { HOME: scratch } }),
      `${home}/.config/promptssh ${home}/.local/state/promptssh\n`.repeat(2),
    );
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
});
