// A bootstrap sent to a switch, a git host or a restricted shell would change what a command does there. So a command gets
// one only when it shows that it may use a prompt.

const PROTOCOL = /^(?:\S*\/)?(?:git[- ](?:upload|receive|lfs)-\S+ |scp (?:-\w+ )*-\w*[tf]\b)|\brsync\S* --server\b/;
const SHELLS = "bash zsh fish dash ash ksh mksh tcsh csh SHELL tmux screen byobu promptssh".split(" ");
// `sh` alone is also how network engineers type `show`.
const SCRIPT = /\.sh\b|(?:^|[;&|(\n]\s*)(?:\.{1,2}|~|\$HOME)\/|\bsh(?:\s*(?:$|[;&|)<])|\s+(?:-|\S*\/))/;

/** Whether the command names a prompt, or starts a shell or a script that could. */
export function wantsPrompts(command: string, names: readonly string[]): boolean {
  if (PROTOCOL.test(command) || command.startsWith("-")) return false;
  return namesAny(command, [...names, ...SHELLS]) || SCRIPT.test(command);
}

export function namesAny(command: string, names: readonly string[]): boolean {
  const words = new Set(command.split(/[^\w.-]+/));
  return names.some((name) => words.has(name));
}

/** Whether the command is the far end of git, rsync or scp. */
export function isProtocol(command: string): boolean {
  return PROTOCOL.test(command);
}
