// What every kind of installation has besides the program: the man page, completions and licences.
import { COMMANDS } from "../../lib/cli/commands.ts";
import { ROOT } from "../build.ts";
import { outputOf, place } from "./files.ts";
import { manPage } from "./man_page.ts";

export const MAN_PAGE = "share/man/man1/promptssh.1";
export const COMPLETIONS = {
  bash: "share/bash-completion/completions/promptssh",
  zsh: "share/zsh/site-functions/_promptssh",
  fish: "share/fish/vendor_completions.d/promptssh.fish",
} as const;

/** Writes them below `prefix`, from what the program in `built` says of itself. */
export async function writeShare(built: string, prefix: string): Promise<void> {
  // With a home of its own, so that the builder's prompts stay out of the completions.
  const ask = (...args: string[]) => outputOf(`${built}/promptssh`, args, { clearEnv: true, env: { HOME: built } });
  const helps = [];
  for (const name of Object.keys(COMMANDS)) helps.push(await ask(name, "--help"));
  place(`${prefix}/${MAN_PAGE}`, manPage(helps));
  for (const [shell, path] of Object.entries(COMPLETIONS)) place(`${prefix}/${path}`, await ask("completions", shell));
  place(`${prefix}/share/doc/promptssh/LICENSE`, Deno.readFileSync(`${ROOT}/LICENSE`));
  place(`${prefix}/share/doc/promptssh/NOTICES`, await notices());
}

interface Graph {
  modules: { npmPackage?: string }[];
  npmPackages: Record<string, { name: string; version: string; dependencies: string[]; localPath: string }>;
}

/** The licences of the libraries that the bundle draws on, which ask to travel with their code. */
async function notices(): Promise<string> {
  const { modules, npmPackages }: Graph = JSON.parse(await outputOf(Deno.execPath(), ["info", "--json", "main.ts"]));
  const ids = new Set(modules.flatMap(({ npmPackage }) => npmPackage ?? []));
  for (const id of ids) for (const dependency of npmPackages[id]!.dependencies) ids.add(dependency);
  const texts = [...ids].sort().flatMap((id) => {
    const { name, version, localPath } = npmPackages[id]!;
    return [...Deno.readDirSync(localPath)]
      .filter((file) => file.isFile && /^(licen[cs]e|notice)/i.test(file.name))
      .map((file) => `== ${name} ${version} ==\n\n${Deno.readTextFileSync(`${localPath}/${file.name}`).trim()}\n`);
  });
  return ["promptssh runs on Deno (MIT, copyright the Deno authors), and holds code from these packages.\n", ...texts]
    .join("\n");
}
