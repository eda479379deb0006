import { oneOf } from "../span.ts";

/** What is a secret under a name. `sure`: anything. `likely`: any long word. `maybe`: only what looks generated. */
export type Secrecy = "sure" | "likely" | "maybe" | "no";

/** Every name that `secrecyOf` accepts holds one of these. */
export const STEM =
  /pass|ps?w|secret|token|key|cred|auth|salt|psk|community|cookie|sess|sig|pepper|mnemonic|encrypt\b|clear-text|hmac\b|licen[cs]e\b|pin\b|_pat\b|kennw|senha|contrase|clave|mdp\b|wachtw|h[ae]slo|jelszo|parol|salasana|senord|sifre/;

/** "Password" in German, Portuguese, Spanish, French, Dutch, Polish, Czech, Hungarian, Italian, Russian and others. */
const FOREIGN = String.raw`\w*kennwort \w*senha \w*contrasen?a clave \w*passe mdp \w*wachtwoord h[ae]slo jelszo parola?
  salasana loe?senord sifre`;

const SURE = oneOf(String.raw`
  \w*passw(?:or[dt]|d)?s? \w*passphrase passcode passkey \w*secret \w*pwd \w*pw psw \w*pswd psk mnemonic authtok masterauth
  (?!(?:by|com|encom|sur|over|under|tres|multi|low|high|band|ask|last|kee|get|first|single|one|two|render)pass)\w*pass
  (?:api|secret|private|preshared|access|account|license|master)key (?:auth|api|access)token r[ow]community6?
  trapcommunity ${FOREIGN}`);
const MAYBE = oneOf(String.raw`
  \w*tokens? (?:app|auth|encryption|signing|session|shared|priv)?keys? secrets credentials? creds auth authorization
  \w*salt pepper community cookie \w*sess(?:ion)?id session sig signature pin encrypt hmac pat licen[cs]e`);

/** Before `key` or `token`, these make it a credential. */
const CREDENTIAL = oneOf(`api secret private access account license master auth encryption signing shared preshared
  refresh bearer bot authentication wep wpa radius tacacs`);
/** Before a secret's name, these make it something else: `proxy_pass`, `public_key`, `PermitEmptyPasswords`. */
const OTHER_BEFORE = oneOf(`public pub host primary foreign partition sort cache idempotency object row gpg
  page next continuation max min num no use has is enable disable allow permit ask show skip empty first`);
/** Before `secret`, these make it the name of one that Kubernetes keeps. */
const KEPT = oneOf("existing pull tls cert ca");
/** After a secret's name, these make it a setting about the secret: `password_file`, `PASS_MAX_DAYS`. */
const ABOUT = oneOf(String.raw`
  files? filename paths? dir directory location url uri endpoint names? ids? arn ref types? mgmt management hasher format algorithms? alg method
  methods mode policy length len size min max days age ttl lifetime timeout expir\w+ count limit enabled? required
  authentication encryption encoder command cmd helper program provider prompt header field param attribute query
  user username host server port domain version fingerprint prefix exchange usage scheme class regex pattern alias`);
/** After a secret's name, these leave it what it was: `SECRET_KEY_BASE`, `password_hash`. */
const FORM = oneOf(`hash base b64 hex data value string plain prod production staging dev test old new confirmation
  admin root db replica readonly ro rw in out`);

/** Judges a setting, flag or parameter by its name, in any case style. */
export function secrecyOf(name: string): Secrecy {
  if (name === "clear-text" || name === "key-string") return "sure";
  const words = wordsOf(name);
  while (words.length > 1 && FORM.test(words.at(-1)!)) words.pop();
  const at = words.findLastIndex((word) => SURE.test(word) || MAYBE.test(word));
  if (at < 0) return "no";
  const word = words[at]!;
  const before = words[at - 1] ?? "";
  if (word === "nopasswd") return "maybe";
  if (word === "secret" && KEPT.test(before)) return "no";
  // In an environment, such names are rarely anything else.
  const isVariable = /^[A-Z][A-Z0-9_]+$/.test(name);
  if (at < words.length - 1) {
    if (words.slice(at + 1).some((after) => ABOUT.test(after))) return "no";
    return isVariable && SURE.test(word) && at === words.length - 2 ? "likely" : "maybe";
  }
  if (SURE.test(word)) return OTHER_BEFORE.test(before) && before !== "host" && before !== "cache" ? "maybe" : "sure";
  if (OTHER_BEFORE.test(before)) return "no";
  if (word !== "key" && word !== "token") return isVariable && word === "salt" ? "sure" : "maybe";
  return CREDENTIAL.test(before) ? "sure" : isVariable && name !== "KEY" ? "likely" : "maybe";
}

const DESCRIPTIVE = oneOf(`env environment level driver connection region zone tz timezone lang locale charset collate
  database db bucket schema from address email kind namespace cluster context protocol`);

/** Whether a name says that its value describes something, as `DB_USER` and `LOG_LEVEL` do. */
export function isDescriptive(name: string): boolean {
  const last = wordsOf(name).at(-1) ?? "";
  return ABOUT.test(last) || DESCRIPTIVE.test(last);
}

function wordsOf(name: string): string[] {
  return name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().match(/[a-z]+(?:64)?/g) ?? [];
}
