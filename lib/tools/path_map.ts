import { normalize } from "node:path/posix";

/** A project on this machine, and the directory that stands for it on the host. */
export interface PathMap {
  readonly local: string;
  readonly remote: string;
}

/** Only a directory below the home directory is a project: `/`, `/etc` or the home itself would capture real paths. */
export function mapProject(local: string, home: string, remote: string): PathMap | undefined {
  const base = home.replace(/\/+$/, "");
  return base && local !== remote && local.startsWith(`${base}/`) ? { local, remote } : undefined;
}

export function mapPath(path: string, map: PathMap | undefined): string {
  if (!map || !path.startsWith("/")) return path;
  const clean = normalize(path);
  // The remote directory may lie inside the local one by name, and a path that is already there must stay.
  if (within(map.remote, map.local) && within(clean, map.remote)) return path;
  return within(clean, map.local) ? normalize(map.remote + clean.slice(map.local.length)) : path;
}

function within(path: string, directory: string): boolean {
  return path === directory || path.startsWith(`${directory}/`);
}
