import { anyOf, type Found } from "../span.ts";

/** Credentials that the rule for random text would miss, or take only a part of. Each starts a word. */
const PREFIXED = new RegExp(
  String.raw`\b(?:` + anyOf([
    // A prefix, and then hexadecimal or lower case: DigitalOcean, Databricks, Shopify, Mailgun, Twilio, RubyGems and others.
    /(?:do[opr]_v1_|dapi|shp(?:at|ca|pa|ss)_|key-|SK|rubygems_|sbp_|pul-|xkeysib-|PMAK-)[0-9a-f]{24}[\w-]{8,}/,
    /SWMTKN-1-[a-z0-9-]{40,}|K10[0-9a-f]{64}::\w{1,20}:\w+/,
    // Capitals: AWS, age, 1Password and New Relic.
    /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|(?:AGE-SECRET-KEY|A3|NRAK)-[A-Z0-9-]{27,}/,
    // Parts joined by dots: Doppler, Google, Vault, SendGrid, and a JWT, in which text without the dots is read once.
    /(?:dp\.[a-z]{2}|ya29|hv[sbr]|SG)\.[\w.=-]{23}[\w.=-]*[\w=-]/,
    /eyJ(?<!-eyJ)\w{8}[\w-]{0,4000}\.[\w-]*\.[\w-]*(?:\.[\w-]+\.[\w-]+)?/,
    // The commonest, which must not depend on chance or on a label such as `id`.
    /(?:sk-(?:(?:ant|proj|svcacct|admin|or)-|(?=[A-Za-z0-9]{32}))|gh[pousr]_|github_pat_|gl[a-z]{1,3}t-|xox[a-z]-|[sr]k_(?:live|test)_|tskey-|AIza)[\w-]{16,}/,
  ]) + ")",
  "g",
);
/** Those of Azure, Terraform, Telegram and Mailchimp have their mark after a first part, which is the group. */
const MARKED =
  /Q~(?<=([\w~.]{3}\d)..)[\w~.-]{31,34}|\.atlasv1\.(?<=(\w{14}).{9})[\w=-]{60,200}|:AA(?<=(\d{8,10})...)[\w-]{33}|-us(?<=([0-9a-f]{32})...)\d\d?\b/g;

/** The first group that takes part is the secret. The name of a hash's scheme stays, since a weak one is a finding. */
const HASH = new RegExp(
  anyOf([
    /\$(?:[1567]|2[abxy]?|g?y|apr1|sha1|md5|argon2(?:id|i|d)|scrypt|pbkdf2(?:-sha\d+)?|[PHS])\$([\w./+=$,-]{20,})/,
    /\{(?:S?SHA\d{0,3}|S?MD5|CRYPT|PBKDF2[\w-]{0,10})\}([\w./+=$]{12,})/,
    /SCRAM-SHA-\d{1,3}\$([\w+/=$:]{40,})/,
    /pbkdf2_sha\d{1,3}\$([\w+/=$]{20,})/,
    /grub\.pbkdf2\.sha512\.([0-9A-F.]{40,})/,
    /\bmd5([0-9a-f]{32})\b/,
    /\*([0-9A-F]{40})\b/,
  ]),
  "g",
);

/** Finds vendors' tokens, JWTs and password hashes. */
export function findTokens(text: string, found: Found): void {
  for (const { 0: token, index } of text.matchAll(PREFIXED)) found(index, index + token.length);
  for (const match of text.matchAll(MARKED)) {
    found(match.index - match.findLast(Boolean)!.length, match.index + match[0].length);
  }
  for (const match of text.matchAll(HASH)) {
    const end = match.index + match[0].length;
    found(end - match.findLast(Boolean)!.length, end);
  }
}
