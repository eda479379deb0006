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
  for (const { name } of Deno.readDirSync(bundle)) {
    // Deno reads, at start-up, every module that a literal import() names. A login needs few of them.
    const code = Deno.readTextFileSync(`${bundle}/${name}`).replaceAll(
      /\bimport\(("\.\/[\w.-]+\.js")\)/g,
      "import(String($1))",
    );
    Deno.writeTextFileSync(`${bundle}/${name}`, code);
  }
  await Deno.link(Deno.execPath(), `${directory}/deno`).catch(() =>
    Deno.copyFile(Deno.execPath(), `${directory}/deno`)
  );
  Deno.copyFileSync(`${ROOT}/scripts/launcher.sh`, `${directory}/promptssh`);
  Deno.chmodSync(`${directory}/promptssh`, 0o755);
}

if (import.meta.main) await build();
