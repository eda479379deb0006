/** An ssh command line, cut where ssh cuts it. */
export interface CommandLine {
  /** The options before and after the destination, as typed. Their order matters to ssh. */
  readonly before: readonly string[];
  readonly destination: string;
  readonly after: readonly string[];
  readonly command: readonly string[];
  /** The first value of each option, by its letter. Empty for one that takes none. */
  readonly flags: ReadonlyMap<string, string>;
}

const WITHOUT_VALUE = "1246AaCfGgKkMNnqsTtVvXxYy";
const WITH_VALUE = "BbcDEeFIiJLlmOoPpQRSWw";

/** Undefined for a line without a destination, or with anything that we would have to guess at. */
export function parseCommandLine(args: readonly string[]): CommandLine | undefined {
  const flags = new Map<string, string>();
  let next = 0;

  function readOptions(): string[] | undefined {
    const start = next;
    while (next < args.length && args[next] !== "--" && /^-./s.test(args[next]!)) {
      const word = args[next++]!;
      for (let at = 1; at < word.length; at++) {
        const letter = word[at]!;
        const takesValue = WITH_VALUE.includes(letter);
        if (!takesValue && !WITHOUT_VALUE.includes(letter)) return undefined;
        const value = takesValue ? word.slice(at + 1) || args[next++] : "";
        if (value === undefined) return undefined;
        if (!flags.has(letter)) flags.set(letter, value);
        if (takesValue) break;
      }
    }
    return args.slice(start, next);
  }

  const before = readOptions();
  if (args[next] === "--") next++;
  // ssh looks only at the previous word, even if that was an option's value.
  const terminated = args[next - 1] === "--";
  const destination = args[next++];
  if (!before || !destination || destination.startsWith("-")) return undefined;
  const after = terminated ? [] : readOptions();
  if (!after || (terminated && before.at(-1) === "--")) return undefined;
  if (!terminated && args[next] === "--") next++;
  return { before, destination, after, command: args.slice(next), flags };
}

/** Whether ssh would do something other than start a shell or a command in the foreground. */
export function opensNoShell({ flags, command }: CommandLine): boolean {
  return [..."NWOGQVsf"].some((letter) => flags.has(letter)) || (flags.has("T") && command.length === 0);
}

/** Whether the argument may have held bytes that are not UTF-8. */
export function isLossy(arg: string): boolean {
  return arg.includes("\ufffd");
}
