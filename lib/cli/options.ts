import { parseArgs, type ParseArgsOptionsConfig } from "node:util";
import { messageOf, usageFailure } from "../ui/failure.ts";

/** A subcommand's flags, with `--help`, and up to `most` other words. Throws a usage error. */
export function parseOptions<const Options extends ParseArgsOptionsConfig>(
  command: string,
  args: readonly string[],
  options: Options,
  most = 0,
) {
  try {
    const all = { ...options, help: { type: "boolean", short: "h" } } as const;
    const parsed = parseArgs({ args: [...args], allowPositionals: true, options: all });
    if (parsed.positionals.length > most) throw new Error(`unexpected argument '${parsed.positionals[most]}'`);
    return parsed;
  } catch (error) {
    const cause = messageOf(error).split(/\.\s/)[0]!.replace(/^./, (first) => first.toLowerCase());
    throw usageFailure(cause, `see promptssh ${command} --help`);
  }
}
