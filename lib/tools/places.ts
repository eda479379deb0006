import { Failure } from "../ui/failure.ts";

/** What a path that a model gives is relative to. */
export interface Places {
  directory: string;
  readonly home: string;
  /** From a project directory on the user's machine to its counterpart on the host. */
  readonly mapping: { from: string; to: string } | undefined;
}

/** The directory, if it is a project's: below the home directory. No other is ever mapped to a host. */
export function projectDirectory(directory: string, home: string): string | undefined {
  const below = `${home.replace(/\/+$/, "")}/`;
  return below !== "/" && directory.startsWith(below) && directory !== below ? directory : undefined;
}

/** `..` and `~user` are left to the host, since only it knows where they lead. */
export function absolutePath(path: string, { directory, home, mapping }: Places): string {
  if (path.includes("\0")) throw new Failure("a path cannot hold a NUL byte");
  return tidy(expand());

  function expand(): string {
    if (mapping && `${path}/`.startsWith(`${mapping.from}/`)) return mapping.to + path.slice(mapping.from.length);
    if (`${path}/`.startsWith("~/")) return home + path.slice(1);
    return /^\/|^~[a-z_][\w.-]*\//i.test(path) ? path : `${directory}/${path}`;
  }
}

function tidy(path: string): string {
  return path.replace(/\/\.(?=\/|$)/g, "").replace(/\/+/g, "/") || "/";
}
