import { swallow } from "../base/debug.ts";

/** HOME or, where a service manager has set none, the account's. */
export function homeDirectory(): string {
  // The last does not exist, and not even root can make it.
  return Deno.env.get("HOME") || accountHome() || "/dev/fd/none";
}

function accountHome(): string | undefined {
  try {
    // An import would slow every login.
    return globalThis.process.getBuiltinModule("node:os").userInfo().homedir;
  } catch (error) {
    // A container's user may have no account.
    return swallow(error);
  }
}

function xdg(variable: string, fallback: string): string {
  const base = Deno.env.get(variable);
  // The XDG specification says to ignore a relative path.
  return `${base?.startsWith("/") ? base : `${homeDirectory()}/${fallback}`}/promptssh`;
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
