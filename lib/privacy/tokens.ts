import { anyOf, type Found } from "./span.ts";

/** Credentials that are told by their own shape, wherever they stand. Each starts a word. */
const VENDORS: Record<string, RegExp> = {
  "1Password": /ops_eyJ[\w+/=-]{40,}|A3-[A-Z0-9]{6}-[A-Z0-9-]{29,30}/,
  "age": /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
  "Alibaba Cloud": /LTAI[A-Za-z0-9]{16,20}/,
  "Anthropic, OpenAI, OpenRouter, DeepSeek": /sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})/,
  "Artifactory": /AKCp[A-Za-z0-9]{60,}|cmVmdGtu[A-Za-z0-9]{50,}/,
  "Atlassian": /ATATT3[\w=-]{40,}/,
  "AWS": /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|ABSK[A-Za-z0-9+/=]{100,}/,
  "Azure": /[\w~.]{3}\dQ~[\w~.-]{31,34}/,
  "Databricks": /dapi[0-9a-f]{32}/,
  "DigitalOcean": /do[opr]_v1_[0-9a-f]{64}/,
  "Docker Hub": /dckr_[po]at_[\w-]{20,}/,
  "Docker Swarm": /SWMTKN-1-[a-z0-9-]{40,}/,
  "Doppler": /dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}/,
  "GitHub": /gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}/,
  "GitLab": /gl(?:pat|ptt|rt|dt|cbt|ft|oas|soat|imt|agent)-[\w.-]{19,}\w/,
  "Google": /AIza[\w-]{35}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{24,}/,
  "Grafana": /glsa_\w{40,}|glc_[A-Za-z0-9+/=]{32,}/,
  "Groq, Hugging Face, Perplexity, Replicate, xAI": /(?:gsk_|hf_|pplx-|r8_|xai-)[A-Za-z0-9]{34,}/,
  "HashiCorp": /hv[sbr]\.[\w-]{24,}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}/,
  "k3s": /K10[0-9a-f]{64}::\w{1,20}:\w+/,
  "Linear, Netlify, Notion, Postman, Pulumi": /(?:lin_api_|nfp_|ntn_|pul-)[A-Za-z0-9]{36,}|PMAK-[0-9a-f-]{59}/,
  "Mailgun, Mailchimp, Brevo": /key-[0-9a-f]{32}\b|[0-9a-f]{32}-us\d\d?\b|xkeysib-[\w-]{64,}/,
  "New Relic": /NRAK-[A-Z0-9]{27}/,
  "npm, PyPI, RubyGems": /npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|rubygems_[0-9a-f]{48}/,
  "OpenShift": /sha256~[\w-]{43}/,
  "SendGrid": /SG\.[\w-]{22}\.[\w-]{43}/,
  "Sentry": /sntry[su]_[\w+/=]{40,}/,
  "Shopify, Square, Supabase":
    /shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}|sq0(?:atp|csp)-[\w-]{22,}|(?:sbp|sb_secret)_[\w-]{30,}/,
  "Slack": /xox[abeoprs]-[A-Za-z0-9-]{20,}|xapp-\d-[A-Za-z0-9-]{20,}/,
  "Stripe": /[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}/,
  "Tailscale": /tskey-[A-Za-z0-9-]{20,}/,
  "Telegram": /(?:bot)?\d{8,10}:AA[\w-]{33}/,
  "Twilio": /SK[0-9a-f]{32}\b/,
};

// The first part is bounded, and may hold no other start, so that text without the dots is read once.
const JWT = /eyJ\w{8}[\w-]{0,4000}\.[\w-]*\.[\w-]*(?:\.[\w-]+\.[\w-]+)?/;

const TOKEN = new RegExp(
  `(?:\\b|(?<=\\\\n|%3D|%20))(?:${anyOf(Object.values(VENDORS))}|(?<!-)${JWT.source})`,
  "g",
);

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
  for (const { 0: token, index } of text.matchAll(TOKEN)) found(index, index + token.length);
  for (const match of text.matchAll(HASH)) {
    const end = match.index + match[0].length;
    found(end - match.findLast(Boolean)!.length, end);
  }
}
