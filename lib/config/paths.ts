function xdg(variable: string, fallback: string): string {
  const base = Deno.env.get(variable);
  // The XDG specification says to ignore a relative path.
  return `${base?.startsWith("/") ? base : `${Deno.env.get("HOME") ?? "/nonexistent"}/${fallback}`}/promptssh`;
}

export function configDirectory(): string {
  return xdg("XDG_CONFIG_HOME", ".config");
}

export function configFile(): string {
  return `${configDirectory()}/config.toml`;
}

export function promptsDirectory(): string {
  return `${configDirectory()}/prompts`;
}

export function stateDirectory(): string {
  return xdg("XDG_STATE_HOME", ".local/state");
}

export function makePrivateDirectory(path: string): void {
  Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
}
