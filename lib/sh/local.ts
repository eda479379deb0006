/** sh on this machine. The script travels in the environment, which other users cannot read in `ps`. */
export function localSh(script: string, options: Omit<Deno.CommandOptions, "args" | "env">): Deno.Command {
  return new Deno.Command("/bin/sh", {
    ...options,
    args: ["-c", 'eval "$PROMPTSSH_SCRIPT"'],
    env: { PROMPTSSH_SCRIPT: script },
  });
}
