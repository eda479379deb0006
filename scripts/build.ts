// Builds dist/promptssh: the bundle, its launcher, and the Deno that runs it.

export const ROOT: string = Deno.realPathSync(new URL("..", import.meta.url));
export const DIST = `${ROOT}/dist`;

/** Runs a program with the terminal, and throws unless it succeeds. */
export async function execute(program: string, args: string[], options: Deno.CommandOptions = {}): Promise<void> {
  const { success } = await new Deno.Command(program, { args, cwd: ROOT, ...options }).spawn().status;
  if (!success) throw new Error(`${program} ${args[0]} failed`);
}

export async function build(directory: string = DIST): Promise<void> {
  const bundle = `${directory}/bundle`;
  await execute("rm", ["-rf", bundle, `${directory}/deno`]);
  await execute(Deno.execPath(), ["bundle", "--quiet", "--minify", "--code-splitting", "--outdir", bundle, "main.ts"]);
  const chunks = new Map(
    Array.from(Deno.readDirSync(bundle), ({ name }) => [name, Deno.readTextFileSync(`${bundle}/${name}`)]),
  );
  for (const [name, code] of chunks) {
    Deno.writeTextFileSync(`${bundle}/${name}`, lighten(withNamedExports(code, chunks)));
  }
  await Deno.link(Deno.execPath(), `${directory}/deno`).catch(() =>
    Deno.copyFile(Deno.execPath(), `${directory}/deno`)
  );
  Deno.copyFileSync(`${ROOT}/scripts/launcher.sh`, `${directory}/promptssh`);
  Deno.chmodSync(`${directory}/promptssh`, 0o755);
}

/**
 * A CommonJS module that is split off has only a default export, where `import()` would give its names too.
 * AWS's single sign-on and roles, and Google's proxy support, are loaded so.
 */
function withNamedExports(code: string, chunks: ReadonlyMap<string, string>): string {
  return code.replaceAll(
    /\bimport\("\.\/([\w.-]+\.js)"\)/g,
    (call, name) =>
      /export default [\w$]+\(\);\s*$/.test(chunks.get(name)!.slice(-100))
        ? `${call}.then(m=>({...m.default,...m}))`
        : call,
  );
}

/** Takes from a chunk what would slow every start. */
function lighten(code: string): string {
  return code
    // Deno reads at once every module that a literal import() names.
    .replaceAll(/\bimport\(("\.\/[\w.-]+\.js")\)/g, "import(String($1))")
    // node:module takes 20 ms to load, and bundled packages require nothing but Node's own modules.
    .replace(
      /import\{createRequire as (\w+)\} ?from ?"node:module";/,
      "const $1=()=>(name)=>process.getBuiltinModule(name);",
    );
}

if (import.meta.main) await build();
