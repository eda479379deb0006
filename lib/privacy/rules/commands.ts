import { endOf, findEndings, type Found, matchAt } from "../span.ts";
import { isHarmless, quotedAt } from "./values.ts";

/** What stands before a password in these commands, and means something else in others. */
const FLAGS: Record<string, RegExp> = {
  "mysql|mysqldump|mysqladmin|mysqlcheck|mysqlimport|mariadb|mariadb-dump|mariadb-admin|7za?|rar|unrar": / -p(?=\S)/g,
  "sshpass": /^(?: -[ev])? -p ?/g,
  "mongo|mongosh|mongodump|mongorestore|mongoexport|cqlsh|ncftp(?:put|get|ls)?|(?:docker|podman|az|oc|cf|registry) login|useradd|usermod":
    / -p ?/g,
  "redis-cli|valkey-cli|redis-benchmark": / (?:-a|auth|AUTH|requirepass|masterauth) /g,
  "ldapsearch|ldapadd|ldapmodify|ldapdelete|ldappasswd|ldapwhoami": / -w ?| -s (?!sub|one|base|children)/g,
  "ipmitool|sqlcmd|bcp|mosquitto_pub|mosquitto_sub|zip|unzip": / -P ?/g,
  "curl|etcdctl": / (?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?<quote>["']?)[^\s:]{0,100}:/g,
  "lftp|open": / (?:-u ?|--user )(?<quote>["']?)[^\s,]{1,100},/g,
  "https?|xh|ab": / -[aA] (?<quote>["']?)[^\s:]{1,100}:/g,
  "smbclient|rpcclient|smbcacls|samba-tool|net (?:ads|rpc)": / (?:-U ?|--user(?:name)?=)(?<quote>["']?)[^\s%]{1,100}%/g,
  "net use": / \/(?:user|USER):\S{1,100} (?![/*])/g,
  "xfreerdp3?": / \/p:/g,
  "openssl": / (?:-k |-pass(?:in|out|word)? (?<quote>["']?)pass:|passwd (?:-salt \S{1,40} |-(?!in )\w{1,6} ){0,4})/g,
  "htpasswd|mosquitto_passwd": / -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:\S{1,200} ){1,3}(?=\S{1,200}$)/g,
  "slappasswd": / -s /g,
  "snmp(?:bulk)?(?:walk|get)|snmpset|snmptable|snmptrap": / -[cAX] /g,
  "check_snmp": / -[CAX] /g,
  "net user": /^ [\w.-]{1,60} (?![/*])(?=\S{1,200} \/)/g,
  "ssh-keygen": / -[NP] /g,
  "rabbitmqctl": / (?:add_user|change_password|authenticate_user) \S{1,100} /g,
  "nmcli": / (?:password|wifi-sec\.psk) /g,
  "wpa_passphrase": /^ (?:"[^"]{1,100}"|'[^']{1,100}'|\S{1,100}) /g,
  "mc (?:alias set|config host add|admin user add)":
    /^(?: https?:\S{1,200}| (?!http)\S{1,100}){2,3} (?=\S{1,200}(?: -|$))/g,
  "vault (?:login|operator unseal)|rclone obscure|reset-admin-password": /^ (?!\w{1,20}=)/g,
  "kubectl create secret": / --from-literal[= ](?<quote>["']?)[\w.-]{1,100}=/g,
  "kubeadm": / --token[ =]/g,
  "kinit|cryptsetup|realm join": / <<< ?/g,
  "chpasswd": / <<< ?(?<quote>["']?)[\w.-]{1,40}:/g,
};
const COMMAND = new RegExp(
  `\\b(?:${Object.keys(FLAGS).map((names) => `(${names})`).join("|")})(?= |["'],|" a\\d|["']?\\r?\\n *- )`,
  "g",
);
const FLAG_PATTERNS = Object.values(FLAGS);
const ARGUMENTS = /(?:[^\r\n|;&\\"']|"[^"\r\n]{0,300}"|'[^'\r\n]{0,300}'|\\\r?\n|\\.|&(?![& ])|["']){0,1000}/y;
const LONGEST_COMMAND = 2000;
const WORD = /(?:[^\s"'`;|\\]|\\.)*/y;

/** Told without a list of each command's flags. Each pattern's one group is a password. */
const ANYWHERE: readonly RegExp[] = [
  // `--user NAME:…`, unless that is a group, as in `docker run --user app:app`.
  / (?:-u|--(?:user|auth|basic-auth|(?:src-|dest-)?creds|credentials))[ =]["']?(?=([\w.@-]{1,60}))\1:(?!\/\/|(?:\1|\d{1,9}|root|nogroup|users|staff|wheel|docker|www-data)(?![^\s"']))([^\s"']+)/g,
  // A here-string for a command that says it reads a password.
  /<<<(?<=(?:stdin|sudo -S) [^<|;&\r\n]{0,100}<<<) ?["']?([^\s"']+)/g,
  // One word, or the last of its fields, that is written to a file named for a secret. A setting has its own rule.
  /\b(?:echo|printf) (?:-[ne]{1,2} )?["']?(?:[^\s:"'=]{1,100}:){0,4}([^\s:"'=>|]{4,200})(?=["']? ?(?:>>? ?|\| ?(?:sudo )?tee (?:-a )?)(?!\/etc\/passwd)[\w./~$-]{0,200}?(?:(?:(?<!by)pass(?:w(?:or)?d|phrase)?|secret|token)(?:\.txt)?(?!\S)|\/secrets\/))/g,
  // `-u NAME -p …`, unless that is a port or a word, as in `journalctl -u nginx -p err`.
  / -[uU] \S{1,100} (?:-[a-oq-zA-OQ-Z] \S{1,60} ){0,3}-[pP] ["']?(?![a-z_.-]{1,7}(?!\S)|[\d.:-]{1,60}(?:\/\w{3})?(?![^\s"'])|-)([^\s"']+)/g,
];

/** What is written into a pipe, and the commands that read a password from one. */
const PIPED =
  /\b(?:echo|printf) (?:-[ne]{1,2} )?(?:["']%s(?:\\n)?["'] )?("[^"\r\n]{1,200}"|'[^'\r\n]{1,200}'|[^\s|]{1,200}) ?\| ?(?:sudo )?(?:(chpasswd)|-S|(?:(?:smb|k)?passwd|kinit|cryptsetup|realm join|\w{1,10} secret create)\b|[^\r\n|]{0,200}--[a-z-]{0,20}stdin)/dg;

/** Finds the passwords in command lines that have no name such as `--password` beside them. */
export function findInCommands(text: string, found: Found): void {
  const report: Found = (start, end) => void (isHarmless(text.slice(start, end)) || found(start, end));
  for (const pattern of ANYWHERE) findEndings(text, pattern, () => true, report);
  for (const { 1: written, 2: chpasswd, indices } of text.matchAll(PIPED)) {
    const [start, end] = indices![1]!;
    const quote = /^["']/.test(written!) ? 1 : 0;
    report(start + (chpasswd ? written!.indexOf(":") + 1 : quote), end - quote);
  }
  // A command's arguments end where the next known command starts, so none is read twice.
  for (let command = matchAt(COMMAND, text, 0); command;) {
    const start = command.index + command[0].length;
    const next = nextCommand(text, start);
    const pattern = FLAG_PATTERNS[command.indexOf(command[0], 1) - 1]!;
    const stretch = text.slice(start, Math.min(next?.index ?? Infinity, start + LONGEST_COMMAND));
    command = next;
    if (stretch.length < 5) continue;
    const line = stretch[0] === " " ? stretch : fromList(stretch);
    const words = line.slice(0, endOf(ARGUMENTS, line, 0)).trimEnd();
    for (let flag = matchAt(pattern, words, 0); flag; flag = pattern.exec(words)) {
      const after = flag.index + flag[0].length;
      // A password may itself hold the name of a command.
      const rest = line === stretch ? text.slice(start + after, start + after + 300) : words.slice(after);
      const password = rest.slice(...wordAt(rest, flag.groups?.quote));
      const at = text.slice(start, start + LONGEST_COMMAND + 300).indexOf(password, after);
      if (rest[0] !== "-" && at >= 0) report(start + at, start + at + password.length);
    }
  }
}

/** Docker and Kubernetes write a command as a list, in JSON or in YAML, and auditd as `a0="…" a1="…"`. */
function fromList(rest: string): string {
  return rest.replace(/["'],\s*["']|" a\d{1,3}="|["']?\r?\n *- ["']?/g, " ").split(/["']\s*\]|["']?\r?\n/, 1)[0]!;
}

/** A command's name after a flag is that flag's value, as in `mysql -u mysql -p…` and `mysqldump -h mariadb -p…`. */
function nextCommand(text: string, start: number): RegExpExecArray | null {
  for (let from = start;;) {
    const next = matchAt(COMMAND, text, from);
    if (!next || next.index - start >= 200) return next;
    if (!/(?: -[a-zA-Z]|--\w+) ?$/.test(text.slice(Math.max(start, next.index - 12), next.index))) return next;
    from = next.index + next[0].length;
  }
}

/** `quote` is the one that is open already. */
function wordAt(text: string, quote: string | undefined): [number, number] {
  if (quote) return [0, text.search(quote === '"' ? /["\r\n]|$/ : /['\r\n]|$/)];
  return quotedAt(text, 0) ?? [0, endOf(WORD, text, 0)];
}
