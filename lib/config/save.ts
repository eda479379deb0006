// Changes config.toml as a person would: the comments, the order and the line endings stay.
import { swallow } from "../base/debug.ts";
import { Failure, messageOf } from "../base/failure.ts";
import { configDirectory, configFile, makePrivateDirectory } from "./paths.ts";

/** The text with `key = "value"` under `[table]`. Parse the result: the file may define that table in another way. */
export function withSetting(text: string, table: string, key: string, value: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = text.trimEnd() ? text.trimEnd().split(/\r?\n/) : [];
  const setting = `${key} = ${JSON.stringify(value)}`;
  const header = lines.findIndex((line) => line.replace(/#.*|[\s"']/g, "") === `[${table}]`);
  const dotted = header < 0 ? dottedKeysOf(lines, table) : [];
  if (dotted.length) {
    // TOML forbids a header for a table that dotted keys have made.
    const same = dotted.find(({ rest }) => rest === key);
    const { index, prefix } = same ?? dotted[0]!;
    lines.splice(index, same ? 1 : 0, prefix + setting);
  } else if (header < 0) lines.push(...lines.length ? [""] : [], `[${table}]`, setting);
  else {
    const next = lines.findIndex((line, index) =>
      index > header && new RegExp(`^\\s*(\\[|"?${key}"?\\s*=)`).test(line)
    );
    if (next >= 0 && !/^\s*\[/.test(lines[next]!)) lines[next] = setting;
    else lines.splice(header + 1, 0, setting);
  }
  return lines.join(newline) + newline;
}

/** The lines that set something in `table` from a table above it, as `PREFIX.REST = …`. */
function dottedKeysOf(lines: readonly string[], table: string): { index: number; prefix: string; rest: string }[] {
  let above = "";
  return lines.flatMap((line, index) => {
    const bare = line.replace(/[#=].*|[\s"']/g, "");
    if (bare.startsWith("[")) above = `${bare.slice(1, -1)}.`;
    if (!`${table}.`.startsWith(above)) return [];
    const prefix = `${table}.`.slice(above.length);
    return prefix && bare.startsWith(prefix) ? { index, prefix, rest: bare.slice(prefix.length) } : [];
  });
}

/** In one step, and for its owner alone, since it may hold a key. A link into someone's dotfiles stays a link. */
export async function saveConfig(text: string): Promise<void> {
  makePrivateDirectory(configDirectory());
  const file = await Deno.realPath(configFile()).catch((error) => swallow(error) ?? configFile());
  const temporary = `${file}.${crypto.randomUUID()}`;
  try {
    await Deno.writeTextFile(temporary, text, { createNew: true, mode: 0o600 });
    await Deno.rename(temporary, file);
  } catch (error) {
    await Deno.remove(temporary).catch(swallow);
    throw new Failure(`cannot write ${file}, which is unchanged: ${messageOf(error).replace(/ \(os error.*/, "")}`);
  }
}
