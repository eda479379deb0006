/** ssh's own settings for `args` (options and a destination), by lower-case name. Undefined if ssh rejects them. */
export async function resolveSsh(args: readonly string[]): Promise<Map<string, string> | undefined> {
  const { success, stdout } = await new Deno.Command("ssh", { args: ["-G", ...args], stdin: "null", stderr: "null" })
    .output();
  if (!success) return undefined;
  // Only `remotecommand` can span lines, and a later line must not replace what an earlier one said.
  const settings = new Map<string, string>();
  for (const [, name, value] of new TextDecoder().decode(stdout).matchAll(/^(\w+) (.*)$/gm)) {
    if (!settings.has(name!)) settings.set(name!, value!);
  }
  return settings;
}
