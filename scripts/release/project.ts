export const DESCRIPTION = "SSH with your LLM prompts as commands on the server";

export interface Platform {
  /** As install.sh spells it too. */
  readonly name: string;
  readonly target: string;
  /** Deno's makers publish it on npm under this name. */
  readonly denoPackage: string;
}

export const PLATFORMS: readonly Platform[] = [
  { name: "macos-arm64", target: "aarch64-apple-darwin", denoPackage: "@deno/darwin-arm64" },
  { name: "macos-x64", target: "x86_64-apple-darwin", denoPackage: "@deno/darwin-x64" },
  { name: "linux-arm64", target: "aarch64-unknown-linux-gnu", denoPackage: "@deno/linux-arm64-glibc" },
  { name: "linux-x64", target: "x86_64-unknown-linux-gnu", denoPackage: "@deno/linux-x64-glibc" },
];

export function archiveName(platform: string): string {
  return `promptssh-${platform}.tar.gz`;
}

/** Known only inside the workflow, so that a fork's release points to the fork. */
export function repositoryAddress(): string | undefined {
  const [server, repository] = [Deno.env.get("GITHUB_SERVER_URL"), Deno.env.get("GITHUB_REPOSITORY")];
  return server && repository ? `${server}/${repository}` : undefined;
}
