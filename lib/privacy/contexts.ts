import { anyOf, endOf, findEndings, type Found } from "./span.ts";
import { isHarmless, looksGenerated, quotedAt } from "./values.ts";

/** Each pattern's one group is a secret, unless it is a variable or the like. Every repeat before it is bounded. */
const PLACES: readonly RegExp[] = [
  // A URL's password. It runs to the last `@`, since people leave theirs unescaped.
  /:\\?\/\\?\/[^\s:/"'<>]{0,100}:(?!\d{1,5}[/?#,])((?:[^\s"<:]|"(?![,:;)}\]>/])|<(?!\/)|:(?!\\?\/)){1,300})(?=@[\w[$({/-])/g,
  // A token in place of a URL's user. Redis's clients take any word there as the password.
  /:\/\/([A-Za-z0-9_-]{24,200})(?=@)/g,
  /\brediss?:\/\/([^\s:/@"']{1,200})(?=@)/g,
  // Go's MySQL driver and Oracle's.
  /:([^\s:"']{1,100})(?=@(?:tcp|unix)\()/g,
  /jdbc:oracle:\w{1,10}:\w{1,40}\/([^\s@]{1,100})(?=@)/g,
  // Webhooks, whose address is their password.
  /(?:hooks\.slack\.com\/\w{1,12}|discord(?:app)?\.com\/api\/webhooks|office\.com\/webhookb2)\/([\w/@-]{20,8000})/g,
  /authorization\\?["']?\]?[ \t]{0,8}(?:=>|[:=, ])[ \t]{0,8}\[?\\?["']?(?:bearer|basic|token|negotiate|ntlm|apikey|bot|key|ssws|splunk) ([^\s"'\\,;\]]+)/gi,
  /\bIDENTIFIED BY (?!password\b|random\b)([\w$#]{1,100})(?=;| (?:DEFAULT|ACCOUNT|REPLACE) )/gi,
  // A user and a password in one setting, as in `BASIC_AUTH=admin:…` and coturn's `user=name:…`.
  /(?:AUTH|CREDENTIALS|CREDS|USERPWD|[bB]asic_?[aA]uth|userpass)["']? ?[=:] ?["']?[\w.@-]{1,60}[:/](?!\/)([^\s"']+)/g,
  /^user ?= ?"?[\w.@-]{1,60}:(?!\d{1,9}"?$)([^\s"]+)/gm,
  // AWS's secret key beside its id, as in .passwd-s3fs and the console's CSV.
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}["']?[:,\s]{1,4}["']?([A-Za-z0-9+/]{40})(?![\w+/=])/g,
  /\b(?:Unseal|Recovery) Key(?: \d{1,3})?: (\S{20,200})/g,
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
  // Postfix's sasl_passwd, Exim's passwd.client and PgBouncer's userlist.txt.
  /^(?:\[[\w.-]{1,100}\](?::\w{1,10})?|(?:smtp|mail|relay)[\w.-]{1,100}(?::\d{1,5})?)[ \t]{1,40}[^\s:]{1,100}:(?!\d{1,5}$)(\S+)$/gm,
  /^(?:\*|[\w*-]{1,60}\.[\w.-]{1,100}\.[a-z]{2,12}):[A-Za-z][\w.@+-]{0,100}:([^\s:]+)$/gm,
  /^"[\w.@-]{1,60}" "(?!md5|SCRAM-)([^"\r\n]{1,200})(?="$)/gm,
  // Dovecot's and LDAP's passwords without a hash, Asterisk's accounts, NTP's keys and Nagios's resources.
  /\{(?:PLAIN|CLEARTEXT|CLEAR)\}([^\s:"']+)/g,
  /^(?:register ?=> ?[^\s:]{1,100}:(?=\S{1,200}@)|\$USER\d{1,3}\$=|\d{1,9}[ \t]{1,8}(?:M|MD5|SHA[\d-]{1,5}|AES\d{3})[ \t]{1,8}(?=\S{8}))([^\s@]+)/gm,
  // LDIF's base64, OpenLDAP's replication, a connection string within quotes, NUT and Monit.
  /(?:Password|RootPW):: (\S+)/g,
  /(?:bindmethod=\w{1,10} [^\r\n]{0,200}?credentials=(?!")|MONITOR \S{1,100}@\S{1,100} \d{1,3} \S{1,60} | {2}allow [a-z]\w{0,40}:"?(?!\d{1,5}\b|:))([^\s"]+)/g,
  /\bpassword=''([^'\r\n]+)(?='')/g,
  // snmpd.conf
  /\b(?:createUser \S{1,60} (?:MD5|SHA[\d-]{0,4})|com2sec6? {1,20}\S{1,60} {1,20}\S{1,60}) {1,20}"?([^\s"]+)/g,
  /\bcreateUser [^\r\n]{1,200} (?:AES|DES)[\d-]{0,4} "?([^\s"]+)/g,
  // The default that a shell gives to a variable.
  /\$\{\w{0,40}(?:PASSWORD|PASS|SECRET|TOKEN|API_KEY):?[-=]([^\s{}]+)(?=\})/g,
];

/** The same, but other things stand in these places too, so only a value that looks generated is a secret. */
const VAGUE_PLACES: readonly RegExp[] = [
  /\b[Bb]earer ([\w.~+/=-]{16,8000})/g,
  /\/(?:web)?hooks?\/([\w/-]{20,8000})/g,
  // A line for chpasswd, or of rsyncd.secrets. Not an image's tag, a digest, or a hash with its scheme.
  /^[a-z][a-z0-9_-]{1,31}:(?![0-9a-f]{12,200}$|v?\d{1,9}\.|[/{]|\$\w{1,10}\$)([^\s:]{8,200})$/gm,
];

const ARGUMENT = String.raw`\s{0,40}(?:"[^"\r\n]{0,200}"|'[^'\r\n]{0,200}'|[\w$.>-]{1,60}) ?,`;

/** The string that follows is a password. */
const BEFORE_STRING = new RegExp(
  "(?:" + anyOf([
    /\bIDENTIFIED (?:(?:WITH|VIA) \w{1,40} )?(?:BY|USING) /,
    /\bConvertTo-SecureString (?:-String |-AsPlainText |-Force ){0,3}/,
    /\bPASSWORD(?: FOR \S{1,100} ?= ?|\()/,
    new RegExp(String.raw`(?:connect|Connection|\bmysqli|\bPDO)\((?:${ARGUMENT}){2}\s{0,40}`),
    new RegExp(String.raw`(?:ldap_bind|ftp_login)\((?:${ARGUMENT}){2}\s{0,40}`),
    new RegExp(String.raw`(?:[.>]login|auth ?= ?|(?:Basic|Digest)Auth|Credentials?)\(${ARGUMENT}\s{0,40}`),
  ]) + String.raw`)(?=["'])`,
  "gi",
);

const isSecret = (value: string) => !isHarmless(value);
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
  // Kafka's accounts.
  [/LoginModule required([^;]{1,8000})/g, /\buser_[\w.-]{1,60}="([^"\r\n]+)/g, isSecret],
];

/** Finds secrets that only their place gives away: in URLs, headers, statements, calls and files of credentials. */
export function findByContext(text: string, found: Found): void {
  for (const place of PLACES) findEndings(text, place, isSecret, found);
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
