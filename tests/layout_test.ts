import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "./lab/process.ts";

const ROOT = new URL("..", import.meta.url).pathname;

/** A folder may import only those that come after it. docs/maintainers/architecture.md says what each holds. */
const FOLDERS = `
  main.ts lib/cli
  lib/login lib/screen lib/agent lib/mcp lib/fleet
  lib/prompt lib/tools
  lib/model lib/digest channels lib/ssh
  lib/policy lib/host
  lib/store lib/privacy lib/config lib/args lib/terminal
  lib/base`.trim().split(/\s+/);

const sources = globSync(["main.ts", "lib/**/*.ts", "channels/**/*.ts"], { cwd: ROOT })
  .filter((file) => !file.endsWith("_test.ts"))
  .map((file) => ({ file, text: Deno.readTextFileSync(join(ROOT, file)) }));

const rank = (file) => FOLDERS.findIndex((folder) => file === folder || file.startsWith(`${folder}/`));

Deno.test("every source file is in a known folder", () => {
  assert.ok(sources.length > 100);
  assert.deepEqual(sources.map(({ file }) => file).filter((file) => rank(file) < 0), []);
});

Deno.test("imports point only downward", () => {
  const upward = sources.flatMap(({ file, text }) =>
    [...text.matchAll(/(?:from |import ?\(?)"(\.[^"]+\.ts)"/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((imported) => rank(imported) < rank(file))
      .map((imported) => `${file} imports ${imported}`)
  );
  assert.deepEqual(upward, []);
});

Deno.test("a type's name has one meaning", () => {
  const types = sources.flatMap(({ file, text }) =>
    [...text.matchAll(/^(?:export )?(?:abstract )?(?:class|interface|type) (\w+)/gm)].map(([, name]) => ({
      name,
      file,
    }))
  );
  const repeated = [...Map.groupBy(types, ({ name }) => name)].filter(([, uses]) => uses.length > 1);
  assert.deepEqual(repeated.map(([name, uses]) => `${name}: ${uses.map(({ file }) => file).join(" ")}`), []);
});

Deno.test("nothing that main.ts imports reads a variable before the user's have been given back", async () => {
  const imports = [...sources.find(({ file }) => file === "main.ts").text.matchAll(/^import .*"(\..+)";$/gm)];
  assert.ok(imports.length > 1);
  const script = `for (const name of ["get", "has", "toObject"]) Deno.env[name] = (key) => console.log(key);
    ${imports.map(([, path]) => `await import(${JSON.stringify(join(ROOT, path))});`).join("")}`;
  const { stdout, stderr, status } = await run([Deno.execPath(), "eval", "--config", join(ROOT, "deno.json"), script]);
  assert.deepEqual({ stdout, status }, { stdout: "", status: 0 }, stderr);
});
