import { messageOf } from "../base/failure.ts";
import { quote } from "../base/sh.ts";
import { capture, type Host } from "../host/host.ts";
import { describeModel } from "../model/describe.ts";
import { allowsPrompt, type Scope } from "../policy/scope.ts";
import { promptNames } from "../prompt/file/names.ts";
import type { SessionScreen } from "../screen/keyed_terminal.ts";
import { stripControls } from "../terminal/controls.ts";

export interface SessionFacts {
  readonly scope: Scope;
  readonly screen: SessionScreen | undefined;
  /** Whether the user's session has a terminal. */
  readonly terminal: boolean;
  readonly channel: string;
  /** The private directory on the server. */
  readonly directory: string;
}

/** The text of `promptssh status`. */
export async function describeSession({ scope, channel, directory }: SessionFacts, host: Host): Promise<string> {
  const { output } = await capture(host, 'printf "%s\\n" "$_PS_USER" "$SHELL"', { limit: 4096 });
  const [user = "", shell = ""] = new TextDecoder().decode(output).split("\n");
  const word = (text: string) => /^[\w./-]+$/.test(text) ? text : quote(text);
  // The line may be run again from the shell's history, when anyone could have made that path.
  const adopt = (family: string) =>
    `find ${word(directory)} -prune -type d -user ${word(user)} -exec sh ${word(`${directory}/adopt`)} ${family} \\;`;
  return stripControls([
    `host     ${scope.hostName}`,
    `channel  ${channel}`,
    `model    ${await describeModel(scope).catch(messageOf)}`,
    `prompts  ${promptNames().filter((name) => allowsPrompt(scope, name)).length}`,
    "",
    "promptssh sudo opens a root shell with the prompts. To bring them into a shell",
    "that is already open, such as an older pane, run this there:",
    `  eval "$(${adopt("sh")})"`,
    ...shell.endsWith("/fish") ? ["In fish:", `  ${adopt("fish")} | source`] : [],
    "",
  ].join("\n"));
}
