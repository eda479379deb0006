/** Whether the whole text matches. `*` is any run of characters and `?` is one, as in ssh_config. */
export function matchesGlob(pattern: string, text: string): boolean {
  if (pattern === "*") return true;
  // Not a RegExp, which many stars would make exponential on text that a server chose.
  let [p, t, star, resume] = [0, 0, -1, 0];
  while (t < text.length) {
    if (pattern[p] === "*") [star, resume] = [p++, t];
    else if (pattern[p] === "?" || pattern[p] === text[t]) [p, t] = [p + 1, t + 1];
    else if (star >= 0) [p, t] = [star + 1, ++resume];
    else return false;
  }
  while (pattern[p] === "*") p++;
  return p === pattern.length;
}

export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}
