import { Failure, messageOf } from "../base/failure.ts";
import { type Config, readConfigText } from "../config/config.ts";
import { type KeyPath, lineOf } from "../config/line_of.ts";
import { configFile } from "../config/paths.ts";
import { membersOf } from "../model/choose/reference.ts";

/** The names of models in config.toml that lead nowhere. Loading lets them pass, so that a login still works. */
export function unknownModels(config: Config): Failure[] {
  const references: [KeyPath, string | undefined][] = [
    [["providers", "default"], config.defaultModel],
    ...[...config.groups.keys()].map((name): [KeyPath, string] => [["groups", name], name]),
    ...config.ssh.map(({ model }, index): [KeyPath, string | undefined] => [["ssh", index, "model"], model]),
  ];
  return references.flatMap(([path, name]) => {
    try {
      if (name !== undefined) membersOf(config, name);
      return [];
    } catch (error) {
      const line = lineOf(readConfigText()!.replace(/\r\n?/g, "\n"), path);
      return new Failure(`${configFile()}:${line}: ${messageOf(error)}`, { hint: (error as Failure).hint });
    }
  });
}
