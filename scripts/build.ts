// Builds dist/promptssh: the bundle, its launcher, and the Deno that runs it.

export const ROOT: string = Deno.realPathSync(new URL("..", import.meta.url));
export const DIST = `${ROOT}/dist`;

/** Runs a program with the terminal, and throws unless it succeeds. */
export async function execute(program: string, args: string[], options: Deno.CommandOptions = {}): Promise<void> {
  const { success } = await new Deno.Command(program, { args, cwd: ROOT, ...options }).spawn().status;
  if (!success) throw new Error(`${program} ${args[0]} failed`);
}

export async function build(directory: string = DIST): Promise<void> {
  const [draft, bundle] = [`${directory}/draft`, `${directory}/bundle`];
  await execute("rm", ["-rf", draft, bundle, `${directory}/deno`]);
  const pieces = await split(["main.ts"], ROOT, draft);
  for (const [name, code] of withOneLoginChunk(pieces)) {
    Deno.writeTextFileSync(`${draft}/${name}`, withoutNodeModule(withNamedExports(code, pieces)));
  }
  // From inside, since a chunk's name depends on the paths that the bundler sees, and every build must be the same.
  for (const [name, code] of await split(["--no-config", "main.js"], draft, bundle)) {
    Deno.writeTextFileSync(`${bundle}/${name}`, withLazyImports(code));
  }
  Deno.removeSync(draft, { recursive: true });
  await Deno.link(Deno.execPath(), `${directory}/deno`).catch(() =>
    Deno.copyFile(Deno.execPath(), `${directory}/deno`)
  );
  Deno.copyFileSync(`${ROOT}/scripts/launcher.sh`, `${directory}/promptssh`);
  Deno.chmodSync(`${directory}/promptssh`, 0o755);
}

type Chunks = ReadonlyMap<string, string>;

/** Bundles into `directory`, and gives each file's code by its name. */
async function split(args: readonly string[], cwd: string, directory: string): Promise<Chunks> {
  const flags = ["--quiet", "--minify", "--code-splitting", "--outdir", directory];
  await execute(Deno.execPath(), ["bundle", ...flags, ...args], { cwd });
  const read = (name: string) => Deno.readTextFileSync(`${directory}/${name}`);
  return new Map(Array.from(Deno.readDirSync(directory), ({ name }) => [name, read(name)]));
}

/**
 * The bundler makes a chunk for each set of commands that share code, and a login would read some thirty. If whatever
 * imports one of those imports them all, a second bundling makes them one.
 */
function withOneLoginChunk(chunks: Chunks): Chunks {
  const importsOf = (name: string) =>
    Array.from(chunks.get(name)!.matchAll(/(?:\bfrom|\bimport)"\.\/([\w.-]+\.js)"/g), (match) => match[1]!);
  const shared = new Set(importsOf("main.js"));
  for (const name of shared) for (const imported of importsOf(name)) shared.add(imported);
  const joins = (name: string) => !shared.has(name) && importsOf(name).some((imported) => shared.has(imported));
  return new Map([
    ...chunks.entries().map(([name, code]) => [name, joins(name) ? `import"./shared.js";${code}` : code] as const),
    ["shared.js", [...shared].map((name) => `import"./${name}";`).join("")],
  ]);
}

/**
 * A CommonJS module that is split off has only a default export, where `import()` would give its names too.
 * AWS's single sign-on and roles, and Google's proxy support, are loaded so.
 */
function withNamedExports(code: string, chunks: Chunks): string {
  return code.replaceAll(
    /\bimport\("\.\/([\w.-]+\.js)"\)/g,
    (call, name) =>
      /export default [\w$]+\(\);\s*$/.test(chunks.get(name)!.slice(-100))
        ? `${call}.then(m=>({...m.default,...m}))`
        : call,
  );
}

/** node:module takes 20 ms to load, and bundled packages require nothing but Node's own modules. */
function withoutNodeModule(code: string): string {
  return code.replace(
    /import\{createRequire as (\w+)\} ?from ?"node:module";/,
    "const $1=()=>(name)=>process.getBuiltinModule(name);",
  );
}

/** Deno reads at once every module that a literal import() names. */
function withLazyImports(code: string): string {
  return code.replaceAll(/\bimport\(("\.\/[\w.-]+\.js")\)/g, "import(String($1))");
}

if (import.meta.main) await build();
