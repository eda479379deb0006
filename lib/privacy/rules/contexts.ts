import { anyOf, endOf, findEndings, type Found } from "../span.ts";
import { isAddress, isHarmless, isOrdinaryWord, isTestName, looksGenerated, looksMadeUp, quotedAt } from "./values.ts";

/** Each pattern's one group is a secret, unless it is a variable or the like. Every repeat before it is bounded. */
const PLACES: readonly RegExp[] = [
  // A URL's password. It runs to the last `@`, since people leave theirs unescaped.
  /:\\?\/\\?\/[^\s:/"'<>]{0,100}:(?!\d{1,5}[/?#,])((?:[^\s"<:]|"(?![,:;)}\]>/])|<(?!\/)|:(?!\\?\/)){1,300})(?=@[\w[$({/-])/g,
  // A token in place of a URL's user. Redis's clients take any word there as the password.
  /:\/\/((?<=rediss?:\/\/)[^\s:/@"']{1,200}|[A-Za-z0-9_-]{24,200})(?=@)/g,
  // Go's MySQL driver, and Oracle's NAME/…@SERVICE.
  /:([^\s:"']{1,100})(?=@(?:tcp|unix)\()/g,
  /(?:jdbc:oracle:\w{1,10}:|\b(?:conn(?:ect)?|CONN(?:ECT)?|sqlplus|rman|(?:exp|imp)dp|sqlldr|target) (?:[\w=-]{1,40} ){0,4}(?:userid=)?["']?)\w{1,40}\/("[^"\r\n]+"|[^\s"'@/]{1,100})(?=@| as sys|["']?$| \w{1,20}=)/gm,
  // Webhooks, whose address is their password.
  /(?:hooks\.slack\.com\/\w{1,12}|discord(?:app)?\.com\/api\/webhooks|office\.com\/webhookb2)\/([\w/@-]{20,8000})/g,
  /authorization\\?["']?\]?[ \t]{0,8}(?:=>|[:=, ])[ \t]{0,8}\[?\\?["']?(?:bearer|basic|token|negotiate|ntlm|apikey|bot|key|ssws|splunk) ([^\s"'\\,;\]]+)/gi,
  // A user and a password in one setting, as in `BASIC_AUTH=admin:…`, `stats auth admin:…` and Samba's `user=name%…`.
  /(?:(?:AUTH|CREDENTIALS|CREDS|USERPWD|[bB]asic_?[aA]uth|_auth|userpass|login)["']? ?[=:] ?|stats auth )["']?[\w.@-]{1,60}[:/](?!\/|\d{1,5}\b)([^\s"']+)/g,
  /user(?:name)?=[\w.@\\/-]{1,60}%(?![0-9A-F]{2})([^\s,"']+)/g,
  // Passwords without a hash in Dovecot and LDAP, LDIF's base64, OpenLDAP's replication, and a quoted connection string.
  /(?:\{(?:PLAIN|CLEARTEXT|CLEAR)\}|(?:Password|RootPW):: |bindmethod=\w{1,10} [^\r\n]{0,200}?credentials=(?!"))([^\s:"']+)/g,
  /\bpassword=''([^'\r\n]+)(?='')/g,
  // What is typed at redis-cli.
  /(?:> auth (?<=:\d{4,5}(?:\[\d{1,2}\])?> auth )(?:\S{1,100} )?|setuser \S{1,100} (?:[^\s>]{1,60} ){0,4}>)"?([^\s"]+)/gi,
  // ipsec.secrets.
  /: (?:PSK|EAP|XAUTH|NTLM) "([^"\r\n]+)/g,
  // What MySQL and Vault print once.
  /(?:temporary password is generated for \S{1,100}|(?:Unseal|Recovery) Key(?: \d{1,3})?:) (\S+)/g,
  // The default that a shell gives to a variable.
  /\$\{\w{0,40}(?:PASSWORD|PASS|SECRET|TOKEN|API_KEY):?[-=]([^\s{}]+)(?=\})/g,
  // What an Expect script answers when it is asked for a password.
  /send(?:line)?[ (](?:-- )?["'](?<=assword.{0,20}\s{1,40}(?:\w{1,20}\.)?send.{2,9})([^\r\n"'\\]+)/g,
];

/** The same for a word that a sentence could have in that place too. */
const WORD_PLACES: readonly RegExp[] = [
  /\bIDENTIFIED BY (?!random\b)([\w$#]{1,100})(?=;| (?:DEFAULT|ACCOUNT|REPLACE) )/gi,
  // IMAP.
  / (?:LOGIN|login) (?<=^ ?(?:[A-Za-z]\d{0,4}|\.) .{6})\S{1,100} "?([^\s"]{1,200})(?="?\r?$)/gm,
  // DB2, and the dialogues of Redis, FTP and POP as a trace or a health check shows them.
  /\b(?:(?:user|USER) \S{1,60} (?:using|USING) |(?<=send |["'>] ?|\\n|^)(?:AUTH|PASS)(?:\\? |" ")(?!PLAIN|LOGIN|TLS|SSL|CRAM|GSS|XOAUTH))["']?([^\s"'\\;]+)/gm,
];

const NAME = String.raw`[\w"'@.\\*-]{1,100}`;
const GAP = String.raw`[ \t]{1,40}`;

/** The starts of lines in which the next field is a password. */
const LINE_STARTS: readonly RegExp[] = [
  // .pgpass; Postfix's, Exim's and PgBouncer's accounts; coturn's, Monit's and Asterisk's.
  /[\w.*/-]{1,100}:(?:\d{4,5}|\*):[A-Za-z_*][\w.*-]{0,63}:[A-Za-z_*][\w.*@-]{0,63}:(?=\S{1,200}$)/,
  /(?:\[[\w.-]{4,100}\](?::\w{1,10})?|(?:smtp|mail|relay)[\w.-]{1,100}(?::\d{1,5})?)[ \t]{1,40}(?!\d{1,3}:)[^\s:]{1,100}:(?!\d{1,5}$)(?=\S{1,200}$)/,
  /(?:\*|[\w*-]{1,60}\.[\w.-]{1,100}\.[a-z]{2,12}):[A-Za-z][\w.@+-]{0,100}:(?=[^\s:]{1,200}$)/,
  /(?<![ \t]{2})"[\w.@-]{1,60}" (?="(?!md5|SCRAM-)[^"\r\n]{1,200}"$)/,
  /(?:user ?= ?|allow )[a-z][\w.@-]{0,60}:(?!\d{1,9}\b|:)|register ?=> ?[^\s:]{1,100}:(?=\S{1,200}@)/,
  // PPP's secrets, davfs2's, and JMX's.
  new RegExp(
    `(?<![ \\t]{2})(?![\\d*]\\S{0,9}\\s|void|char|int\\b)${NAME}${GAP}(?:"?(?:l2tpd?|pptpd?|pppoe[\\w-]{0,20})"?|\\*)${GAP}(?=[^\\s;(]{4,100}(?:${GAP}[\\d.*/-]{1,18})?$)`,
  ),
  new RegExp(
    `https?://(?=\\S{0,200}(?:dav|remote\\.php))\\S{1,200}${GAP}${NAME}${GAP}(?=\\S{6,100}$)|[a-z]{1,40}Role${GAP}(?!read|create)(?=\\S{1,100}$)`,
  ),
  // An account and its password, for ftp, snmpd, NUT, ProFTPD and Redis's ACLs.
  new RegExp(
    `(?:quote )?user ${NAME} (?!\\S{0,20}(?:www|nginx|group|users|nobody|daemon|apache|staff|wheel))(?=[^\\s;]{6,100}$)`,
  ),
  new RegExp(
    `(?:(?:trap2?|inform)sink${GAP}\\S{1,100}|(?:com2sec6?|\\w{0,9}Connect[iI]nfo|MONITOR \\S{1,100}@\\S{1,100})${GAP}\\S{1,100}${GAP}\\S{1,60})${GAP}`,
  ),
  /user \S{1,60} on (?:[^\s>]{1,60} ){0,4}>|createUser [^\r\n]{1,200} (?:AES|DES)[\d-]{0,4} /,
  // Nagios's resources, and NTP's keys.
  /\$USER\d{1,3}\$=|\d{1,9}[ \t]{1,8}(?:M|MD5|SHA[\d-]{1,5}|AES\d{3})[ \t]{1,8}(?=\S{8})/,
];
const AFTER_START = [
  new RegExp(`^(?=.{12})[ \\t]{0,40}(?:${anyOf(LINE_STARTS)})`, "gm"),
  /\bcreateUser (?:-e \S{1,60} )?\S{1,60} (?:MD5|SHA[\d-]{0,4}) /g,
];
const FIELD = /(?<=register[^\n]{1,120})[^\s@]*|\S*/y;

/** Other things stand in these places too, so only a value that looks generated or made up is a secret. */
const VAGUE_PLACES: readonly RegExp[] = [
  /\b[Bb]earer ([\w.~+/=-]{16,8000})/g,
  /\/(?:web)?hooks?\/([\w/-]{20,8000})/g,
  // A line for chpasswd, or of rsyncd.secrets. Not an image's tag, a digest, or a hash with its scheme.
  /^(?=.{11}) ?[a-z][a-z0-9_-]{1,31}:(?![0-9a-f]{12,200}$|v?\d{1,9}\.|[/{]|\$\w{1,10}\$|[a-z-]{1,20}\d{1,2}$)([^\s:]{8,200})$/gm,
];

/** A word after an account's name, as in `samba-tool user create anna X`. */
const AFTER_ACCOUNT =
  /(?:user|login|account|[uU]ser(?:name|add)|adduser)[ _-](?:(?:add|create|new|modify|setpassword) )?[\w.@-]{1,40} ["']?([^\s"',;]{8,40})(?![^\s"',;])/g;

const ARGUMENT = String.raw`\s{0,40}(?:"[^"\r\n]{0,200}"|'[^'\r\n]{0,200}'|[\w$.>-]{1,60}) ?,`;

/** The string that follows is a password. */
const BEFORE_STRING = new RegExp(
  "(?:" + anyOf([
    /\bIDENTIFIED (?:(?:WITH|VIA) \w{1,40} )?(?:BY|USING) /,
    /\bConvertTo-SecureString (?:-String |-AsPlainText |-Force ){0,3}/,
    /\bPASSWORD(?: FOR \S{1,100} ?= ?|\()/,
    new RegExp(String.raw`(?:connect|Connection|\bmysqli|\bPDO|__construct)\((?:${ARGUMENT}){2}\s{0,40}`),
    new RegExp(String.raw`(?:ldap_bind|ftp_login)\((?:${ARGUMENT}){2}\s{0,40}`),
    new RegExp(
      String
        .raw`(?:[.>](?:login|auth|authenticate|simple_bind_s|changeUserPassword)|auth ?= ?|(?:Basic|Digest)Auth|Credentials?)\(${ARGUMENT}\s{0,40}`,
    ),
  ]) + String.raw`)(?=["'])`,
  "gi",
);

const isSecret = (value: string) => !isHarmless(value);
const isSecretWord = (word: string) => isSecret(word) && !isOrdinaryWord(word) && !isTestName(word);
const isGenerated = (value: string) => looksGenerated(value) && isSecret(value);

/** A stretch of text, the places within it, and which of their values are secrets. */
const LISTS: readonly (readonly [RegExp, RegExp, typeof isSecret])[] = [
  [/\b[Cc]ookie"?: "?([^\r\n"']+)/g, /=([^;\s]{16,8000})/g, isGenerated],
  // After cloud-init's `chpasswd:`, or in a here-document for the command.
  [
    /\bchpasswd(?::| ?<<-? ?\S{1,20})\r?\n((?:[ \t-]{0,20}[\w.-]{1,40}:.{0,200}\r?\n?){1,200})/g,
    /^[ \t-]{0,20}[\w.-]{1,40}:(?!R(?:ANDOM)?$)(\S.*)/gm,
    isSecret,
  ],
  // RANCID's.
  [/^ ?add \w{0,4}password \S{1,100}[ \t](.{1,200})/gm, /([^\s{}]+)/g, isSecret],
  // Kafka's accounts.
  [/LoginModule required([^;]{1,8000})/g, /\buser_[\w.-]{1,60}="([^"\r\n]+)/g, isSecret],
];

/** Finds secrets that only their place gives away: in URLs, headers, statements, calls and files of credentials. */
export function findByContext(text: string, found: Found): void {
  for (const place of PLACES) findEndings(text, place, isSecret, found);
  for (const place of WORD_PLACES) findEndings(text, place, isSecretWord, found);
  findEndings(text, AFTER_ACCOUNT, looksMadeUp, found);
  for (const start of AFTER_START) {
    for (let at = 0; (at = endOf(start, text, at)) >= 0;) {
      const field = quotedAt(text, at) ?? [at, endOf(FIELD, text, at)];
      const value = text.slice(...field);
      if (isSecret(value) && !isAddress(value)) found(field[0], at = field[1]);
    }
  }
  for (const place of VAGUE_PLACES) findEndings(text, place, isGenerated, found);
  for (let at = 0; (at = endOf(BEFORE_STRING, text, at)) >= 0;) {
    const [start, end] = quotedAt(text, at)!;
    if (isSecret(text.slice(start, at = end))) found(start, end);
  }
  for (const [list, place, test] of LISTS) {
    findEndings(text, list, () => true, (start, end) => {
      findEndings(text.slice(start, end), place, test, (from, to) => found(start + from, start + to));
    });
  }
}
