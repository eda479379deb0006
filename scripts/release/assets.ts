import { quote } from "../../lib/base/sh.ts";
import { VERSION } from "../../lib/cli/about.ts";
import { filledIn, place, sha256 } from "./files.ts";
import { formula } from "./formula.ts";
import { archiveName, PLATFORMS } from "./project.ts";

/** Adds checksums to a directory of archives and, given the repository's address, the files that point to them. */
export function writeAssets(directory: string, repository: string | undefined): void {
  const present = Array.from(Deno.readDirSync(directory), ({ name }) => name);
  const expected = PLATFORMS.map(({ name }) => archiveName(name));
  const sums = new Map(
    expected.filter((name) => present.includes(name)).map((name) => [
      name,
      sha256(Deno.readFileSync(`${directory}/${name}`)),
    ]),
  );
  place(`${directory}/SHA256SUMS`, [...sums].map(([name, sum]) => `${sum}  ${name}\n`).join(""));
  if (!repository) return;

  const downloads = `${repository}/releases/download/v${VERSION}`;
  place(
    `${directory}/install.sh`,
    filledIn("install.sh", { "\nrelease=\n": `\nrelease=${quote(downloads)}\n` }),
    0o755,
  );
  if (sums.size === expected.length) place(`${directory}/promptssh.rb`, formula({ repository, downloads, sums }));
}
