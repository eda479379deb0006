import { endOf, type Found, matchAt } from "./span.ts";
import { isHarmless, looksGenerated, quotedAt } from "./values.ts";

/** Each pattern's one group is a secret, unless it is a variable or the like. Every repeat before it is bounded. */
const PLACES: readonly RegExp[] = [
  // A URL's password. It runs to the last `@`, since people leave theirs unescaped.
  /:\\?\/\\?\/[^\s:/"'<>]{0,100}:(?!\d{1,5}[/?#,])((?:[^\s"<>:]|:(?!\\?\/)){1,300})(?=@[\w[$({/-])/g,
  // A token in place of a URL's user.
  /:\/\/([A-Za-z0-9_-]{24,200})(?=@)/g,
  // Go's MySQL driver and Oracle's.
  /:([^\s:"']{1,100})(?=@(?:tcp|unix)\()/g,
  /jdbc:oracle:\w{1,10}:\w{1,40}\/([^\s@]{1,100})(?=@)/g,
  // Webhooks, whose address is their password.
  /(?:hooks\.slack\.com\/\w{1,12}|discord(?:app)?\.com\/api\/webhooks|office\.com\/webhookb2)\/([\w/@-]{20,8000})/g,
  /authorization\\?["']?\]?[ \t]{0,8}(?:=>|[:=, ])[ \t]{0,8}\[?\\?["']?(?:bearer|basic|token|negotiate|ntlm|apikey|bot|key|ssws|splunk) ([^\s"'\\,;\]]+)/gi,
  /\bIDENTIFIED (?:WITH \w{1,40} )?BY '((?:[^'\r\n]|''){1,300})(?=')/gi,
  // What MySQL logs at its first start.
  /temporary password is generated for \S{1,100} (\S+)/g,
  // .pgpass
  /^[\w.*/-]{1,100}:(?:\d{4,5}|\*):[A-Za-z_*][\w.*-]{0,63}:[A-Za-z_*][\w.*@-]{0,63}:(\S+)$/gm,
  // .netrc
  /\blogin[ \t]{1,8}\S{1,100}\s{1,20}password[ \t]{1,8}(?!for\b)(\S+)/g,
  // ipsec.secrets, HAProxy's users and statistics, Squid's peers and Redis's ACLs.
  /: (?:PSK|EAP|XAUTH) "([^"\r\n]+)/g,
  /(?:\binsecure-password |\b(?:stats auth |login=)[^\s:]{1,60}:|\buser \S{1,60} on (?:[^\s>]{1,60} ){0,4}>)(\S+)/g,
  // Routers' configurations, and PPP's chap-secrets.
  /\b(?:snmp-server community|neighbor \S{1,40} password(?: \d)?|(?:enable|username \S{1,40}) (?:password|secret) \d) (\S+)/g,
  /^[\w"@.-]{1,60}[ \t]{1,20}(?:l2tpd|pptpd|\*)[ \t]{1,20}(\S{4,100})(?=[ \t]{1,20}\*$)/gm,
  // Postfix's sasl_passwd.
  /^\[[\w.-]{1,100}\](?::\w{1,10})?[ \t]{1,40}[^\s:]{1,100}:(\S+)$/gm,
  // The default that a shell gives to a variable.
  /\$\{\w{0,40}(?:PASSWORD|PASS|SECRET|TOKEN|API_KEY):?[-=]([^\s{}]+)(?=\})/g,
];

const BEARER = /\b[Bb]earer ([\w.~+/=-]{16,8000})/g;
const COOKIES = /\b[Cc]ookie"?: "?([^\r\n"']+)/g;

/** Commands that take a password after a flag that means something else elsewhere. */
const FLAGS: Record<string, RegExp> = {
  "mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z": / -p(?=\S)/,
  "sshpass|mongo|mongosh|mongodump|mongorestore|(?:docker|podman|az|oc|registry) login|useradd|usermod": / -p ?/,
  "redis-cli|valkey-cli": / -a /,
  "ldapsearch|ldapadd|ldapmodify|ldapdelete|ldappasswd|ldapwhoami": / -w ?/,
  "ipmitool|sqlcmd|mosquitto_pub|mosquitto_sub|zip|unzip": / -P ?/,
  "curl": / (?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?<quote>["']?)[^\s:]{0,100}:/,
  "smbclient|rpcclient": / (?:-U ?|--user=)(?<quote>["']?)[^\s%]{1,100}%/,
  "openssl": / (?:-k |-pass(?:in|out|word)? (?<quote>["']?)pass:)/,
  "htpasswd": / -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:\S{1,200} ){1,2}(?=\S{1,200}$)/,
  "snmpwalk|snmpget": / -[cAX] /,
  "ssh-keygen": / -[NP] /,
  "rabbitmqctl": / (?:add_user|change_password) \S{1,100} /,
};
const COMMAND = new RegExp(`\\b(?:${Object.keys(FLAGS).map((names) => `(${names})`).join("|")})(?= )`, "g");
const FLAG_PATTERNS = Object.values(FLAGS);
const ARGUMENTS = /(?:[^\r\n|;\\]|\\\r?\n|\\){0,1000}/y;
const WORD = /[^\s"'`;|]*/y;
const CHPASSWD = /\becho (?:-n )?["']?[\w.-]{1,40}:([^\s|]{1,200}?)["']? ?\| ?(?:sudo )?chpasswd/dg;
const PIPED = /\becho (?:-n )?["']?([^\s|]{1,200}?)["']? ?\| ?(?:sudo -S|[^\r\n|]{0,200}--(?:password-)?stdin)/dg;

/** Finds secrets that only their place gives away: in URLs, headers, command lines and files of credentials. */
export function findByContext(text: string, found: Found): void {
  const report = (start: number, end: number) => void (isHarmless(text.slice(start, end)) || found(start, end));
  for (const place of PLACES) {
    for (const { 0: all, 1: secret, index } of text.matchAll(place)) {
      report(index + all.length - secret!.length, index + all.length);
    }
  }
  for (const { 0: all, 1: token, index } of text.matchAll(BEARER)) {
    if (looksGenerated(token!)) found(index + all.length - token!.length, index + all.length);
  }
  for (const { 0: all, 1: cookies, index } of text.matchAll(COOKIES)) {
    const start = index + all.length - cookies!.length;
    for (const { 1: value, index } of cookies!.matchAll(/=([^;\s]{16,8000})/g)) {
      if (looksGenerated(value!)) report(start + index + 1, start + index + 1 + value!.length);
    }
  }
  for (const piped of [CHPASSWD, PIPED]) {
    for (const { indices } of text.matchAll(piped)) report(...indices![1]!);
  }
  findInCommands(text, report);
}

function findInCommands(text: string, found: Found): void {
  // A command's arguments end where the next known command starts, so none is read twice.
  for (let command = matchAt(COMMAND, text, 0); command;) {
    const start = command.index + command[0].length;
    let next = matchAt(COMMAND, text, start);
    // As in `mysql -u mysql -p…` and `mysqldump -h mariadb -p…`.
    while (
      next && next.index - start < 200 &&
      /(?: -[a-zA-Z]|--\w+) ?$/.test(text.slice(Math.max(start, next.index - 12), next.index))
    ) {
      next = matchAt(COMMAND, text, next.index + next[0].length);
    }
    const stretch = text.slice(start, next?.index);
    const words = stretch.slice(0, endOf(ARGUMENTS, stretch, 0));
    const flag = FLAG_PATTERNS[command.indexOf(command[0], 1) - 1]!.exec(words);
    command = next;
    if (!flag) continue;
    const at = start + flag.index + flag[0].length;
    const quote = flag.groups?.quote;
    const inside = quote ? matchAt(quote === '"' ? /[^"\r\n]*/y : /[^'\r\n]*/y, text, at) : undefined;
    const limited = text.slice(at, at + 300);
    const [from, to] = inside
      ? [0, inside[0].length]
      : quotedAt(limited, 0) ?? [0, matchAt(WORD, limited, 0)![0].length];
    if (text[at] !== "-") found(at + from, at + to);
  }
}
