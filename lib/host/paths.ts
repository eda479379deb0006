import { Failure } from "../base/failure.ts";
import { quote } from "../base/sh.ts";

/** `~` or `~user`, and what follows it. */
const TILDE = /^~([a-z_][\w.-]*)?(?:\/(.*))?$/is;

/** A path as one word of sh that no program takes for an option. `~` is the login user's home, under sudo too. */
export function shellPath(path: string): string {
  const [tilde, user, rest = ""] = path.match(TILDE) ?? [];
  if (tilde) return `${user ? `~${user}` : '"${_PS_HOME:-$HOME}"'}/${quote(rest)}`;
  return quote(/^\.{0,2}\//.test(path) ? path : `./${path}`);
}

/** What a path that a model gives is relative to. */
export interface Directories {
  directory: string;
  readonly home: string;
}

/** `..` and `~user` are left to the host, since only it knows where they lead. */
export function absolutePath(path: string, { directory, home }: Directories): string {
  if (path.includes("\0")) throw new Failure("a path cannot hold a NUL byte");
  const [tilde, user] = path.match(TILDE) ?? [];
  const absolute = user || path.startsWith("/") ? path : tilde ? home + path.slice(1) : `${directory}/${path}`;
  return absolute.replace(/\/\.(?=\/|$)/g, "").replace(/\/+/g, "/") || "/";
}
