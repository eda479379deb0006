import { quote } from "../sh/quote.ts";

/** A path as one word of sh that no program takes for an option. `~` is the login user's home, under sudo too. */
export function shellPath(path: string): string {
  const [, user, rest = ""] = path.match(/^~([a-z_][\w.-]*)?(?:\/(.*))?$/is) ?? [];
  if (user) return `~${user}/${quote(rest)}`;
  if (path === "~" || path.startsWith("~/")) return `"\${_ps_home:-$HOME}"/${quote(rest)}`;
  return quote(/^\.{0,2}\//.test(path) ? path : `./${path}`);
}
