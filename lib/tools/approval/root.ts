// Finds sudo and its like in the text of a command, so that typing it is no way around the question that `sudo: true` gets.
import { type Command, parse } from "unbash";

const NAMES = "sudo|sudo-rs|sudoedit|doas|su|su-rs|pkexec|run0|runuser|ksu|pfexec|dzdo|pbrun";
const AS_WORD = new RegExp(String.raw`(?:^|[\s;&|({\`=!]|bin/|\./)(${NAMES})(?=$|[\s;&|)}\`<>])`);

/** To these the word is only text, as in `grep sudo auth.log`. */
const TAKE_TEXT = new Set(
  `grep egrep fgrep zgrep rg echo printf cat head tail sort uniq wc cut tr ls stat file readlink which type man journalctl
  systemctl pgrep ps getent id groups usermod gpasswd adduser apt apt-get apt-cache dpkg rpm dnf yum apk cd test [`
    .split(/\s+/),
);

/**
 * The program through which the command would become another user, if it names one. Any mention counts unless all the
 * line's programs take it as text, since a word can be run in too many ways: by `env`, `xargs`, `sh -c`, or a pipe to sh.
 */
export function findUserSwitch(line: string): string | undefined {
  const commands: Command[] = [];
  const texts = [line];
  let broken = false;
  // The parser's nodes are lazy, and give all their fields only as JSON.
  JSON.stringify(parse(line), (_, node) => {
    if (node?.type === "Command") commands.push(node);
    if (node?.type === "Word") texts.push(node.value);
    broken ||= node?.errors?.length > 0;
    return node;
  });
  // Elsewhere in a command, a path that ends so may be a file such as /etc/pam.d/su.
  texts.push(...commands.map(({ name }) => name?.value.split("/").at(-1) ?? ""));
  const mention = texts.map((text) => text.replace(/['"\\]/g, "").match(AS_WORD)?.[1]).find(Boolean);
  const onlyText = !broken && commands.every(({ name, suffix }) => {
    const [first] = suffix;
    const program = name?.value.replace(/^\/(usr\/)?s?bin\//, "") ?? "";
    return TAKE_TEXT.has(program) || (program === "command" && first?.type === "Word" && /^-[vV]$/.test(first.value));
  });
  return onlyText ? undefined : mention;
}
