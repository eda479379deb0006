import assert from "node:assert/strict";
import { Masker } from "./masker.ts";
import { PLACEHOLDER } from "./placeholder.ts";

/** `marked` is a file with «…» around what must be masked. `quote` puts it into a request. */
function check(path, marked, quote = (text) => text) {
  const [text, masker] = [marked.replace(/[«»]/g, ""), new Masker()];
  masker.expectFile(path, text);
  const masked = masker.mask(quote(text));
  assert.equal(masked.replace(PLACEHOLDER, "«»"), quote(marked.replace(/«.*?»/g, "«»")));
  assert.equal(masker.restore(masked), quote(text));
  return masker;
}

const ENV = `MAPS=«tulips»
DB_HOST=10.0.3.7
DB_USER=shop
DB_PORT=5432
DEBUG=false
APP_ENV=production
UPLOADS=/srv/uploads
DOCS=https://docs.example.com/
# LEGACY=«old one»
export DOOR="«48151623»" # since May
UPSTREAM=«daffodil»
`;

Deno.test("every value in a file of credentials is masked, but for the plainly harmless", () => {
  check("/srv/app/.env", ENV);
  check("/srv/app/.env.bak", ENV.replaceAll("\n", "\r\n"));
  check("/srv/app/.env", `\ufeff${ENV}`);
  check(
    "/etc/ppp/pap-secrets",
    '# who, where and what\nanna gateway.example.com «tulips» 10.9.0.12\n"bob" * "«two words»"\n',
  );
  check("/etc/rsyncd.secrets", "backup:«tulips»\n");
  check("/etc/openvpn/auth.txt", "«anna»\n«tulips»\n");
  check("/root/.vault-token", "«tulips»");
  check("secrets.yaml", "maps:\n  live: «tulips»\n  region: eu-west-1\n  retries: 3\n");
  check("credentials.json", '{"maps": {"live": "«tulips»", "retries": 3, "type": "service", "spare": "«roses»"}}');
  check(
    "wp-config.php",
    "<?php\ndefine( 'DB_NAME', 'shop' );\ndefine( 'MAPS', '«tulips»' );\nrequire_once 'wp-settings.php';\n",
  );
});

Deno.test("those values are found however a prompt quotes the file", () => {
  for (const separator of ["\t", ":", ": ", " "]) {
    check(".env", ENV, (text) => text.replace(/^(?=.)/gm, `  12${separator}`));
  }
  check(".env", ENV, (text) => `Look at this: ${text.trimEnd()}, and say what is wrong.`);
  check(".env", ENV, (text) => JSON.stringify({ content: text }));
});

Deno.test("a plain word from such a file is left alone elsewhere, and so are other files", () => {
  const masker = check(".env", "QUEUE=«orders_high»\n");
  assert.equal(masker.mask("worker on orders_high is idle"), "worker on orders_high is idle");
  check("/etc/default/app", "MAPS=tulips\n");
  check(".env.example", "MAPS=tulips\n");
  check("/root/.bash_history", "systemctl restart nginx\n");
});
