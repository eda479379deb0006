import { VERSION } from "../../lib/cli/about.ts";
import { archiveName, DESCRIPTION } from "./project.ts";
import { COMPLETIONS, MAN_PAGE } from "./share.ts";

export interface Release {
  readonly repository: string;
  /** The address that the archives lie under. */
  readonly downloads: string;
  /** By archive name. */
  readonly sums: ReadonlyMap<string, string>;
}

/** The Homebrew formula, for a tap. */
export function formula({ repository, downloads, sums }: Release): string {
  const source = (platform: string) =>
    `url "${downloads}/${archiveName(platform)}"\n      sha256 "${sums.get(archiveName(platform))}"`;
  const system = (name: string) =>
    `on_${name} do
    on_arm do
      ${source(`${name}-arm64`)}
    end
    on_intel do
      ${source(`${name}-x64`)}
    end
  end`;

  return `# Generated for each release. Never bottle it: relocation rewrites the binary, which destroys the program inside.
class Promptssh < Formula
  desc "${DESCRIPTION}"
  homepage "${repository}"
  version "${VERSION}"
  license "MIT"

  ${system("macos")}

  ${system("linux")}

  def install
    bin.install "bin/promptssh"
    man1.install "${MAN_PAGE}"
    bash_completion.install "${COMPLETIONS.bash}"
    zsh_completion.install "${COMPLETIONS.zsh}"
    fish_completion.install "${COMPLETIONS.fish}"
    doc.install Dir["share/doc/promptssh/*"]
  end

  test do
    assert_match "promptssh #{version}", shell_output("#{bin}/promptssh --version")
    (testpath/"greet.prompt").write "Say hello to {{stdin}}."
    assert_match "Say hello to Homebrew.", pipe_output("#{bin}/promptssh run greet.prompt --render", "Homebrew", 0)
  end
end
`;
}
