import { Failure } from "../ui/failure.ts";

/** What a path that a model gives is relative to. */
export interface Places {
  directory: string;
  readonly home: string;
}

/** `..` and `~user` are left to the host, since only it knows where they lead. */
export function absolutePath(path: string, { directory, home }: Places): string {
  if (path.includes("\0")) throw new Failure("a path cannot hold a NUL byte");
  const expanded = path.replace(/^~(?=\/|$)/, () => home);
  const absolute = /^\/|^~[a-z_][\w.-]*\//i.test(expanded) ? expanded : `${directory}/${expanded}`;
  return absolute.replace(/\/\.(?=\/|$)/g, "").replace(/\/+/g, "/") || "/";
}
