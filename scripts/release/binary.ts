import { Buffer } from "node:buffer";
import { Failure } from "../../lib/base/failure.ts";
import { execute } from "../build.ts";
import { modulesOf } from "./files.ts";

/** Compiles the bundle in `built`, and checks that the binary holds all of it. */
export async function compileBinary(built: string, target: string, output: string): Promise<void> {
  const args = [
    ...["compile", "--no-check", ...launcherFlags(built)],
    // A binary would keep that cache in /tmp under a fixed name, where another account could put its own code.
    "--no-code-cache",
    // Deno cannot follow the bundle's dynamic imports.
    ...["--include", "bundle"],
    ...["--target", target, "--output", output, "bundle/main.js"],
  ];
  await execute(Deno.execPath(), args, { cwd: built }).catch(() => {
    throw new Failure(`deno compile failed for ${target}`, {
      hint: "it has to download Deno's runtime for each target",
    });
  });
  const missing = missingModules(output, modulesOf(built));
  if (missing.length) throw new Failure(`the binary for ${target} lacks ${missing.join(", ")}`);
}

/** A binary runs with the flags that the tests run with. */
function launcherFlags(built: string): string[] {
  return Deno.readTextFileSync(`${built}/promptssh`).match(/^exec "\$_ps_deno" run (.*?) "/m)![1]!.split(" ");
}

/** What follows Deno's runtime in a binary: settings as JSON, then the files. A byte is a character. */
export function payloadOf(binary: string): string {
  const bytes = Buffer.from(Deno.readFileSync(binary).buffer).toString("latin1");
  const start = bytes.indexOf('{"argv":[]');
  return start < 0 ? "" : bytes.slice(start);
}

export function missingModules(binary: string, modules: ReadonlyMap<string, string>): string[] {
  const payload = payloadOf(binary);
  const holds = (text: string) => payload.includes(Buffer.from(text).toString("latin1"));
  return [...modules].filter(([name, code]) => !holds(`"n":"${name}"`) || !holds(code)).map(([name]) => name);
}
