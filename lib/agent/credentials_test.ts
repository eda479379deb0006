import assert from "node:assert/strict";
import { isCredentialFile } from "./credentials.ts";

Deno.test("keys, password files and their backups are credential files", () => {
  for (
    const path of [
      "/etc/shadow",
      "/etc/shadow-",
      "/etc//./shadow",
      "/etc/ssh/ssh_host_ed25519_key",
      "~/.ssh/deploy",
      "/home/a/.ssh/x/../id_rsa.bak",
      "/root/.aws/credentials",
      "/etc/letsencrypt/live/example.com/privkey.pem",
      "/etc/ssl/certs/../private/site",
      "/srv/app/.env",
      ".env.production",
      "/srv/TLS/SERVER.KEY",
      "/run/secrets/db",
      "/proc/1/task/1/environ",
      "/home/a/.bash_history",
    ]
  ) assert.ok(isCredentialFile(path), path);
});

Deno.test("configs, public keys and certificates are not credential files", () => {
  for (
    const path of [
      "/etc/passwd",
      "/etc/ssh/sshd_config",
      "/etc/ssh/ssh_host_ed25519_key.pub",
      "/home/a/.ssh/authorized_keys",
      "/home/a/.ssh/config",
      "/etc/letsencrypt/live/example.com/fullchain.pem",
      "/srv/app/.env.example",
      "/srv/app/src/secrets.ts",
      "/etc/nginx/nginx.conf",
    ]
  ) assert.ok(!isCredentialFile(path), path);
});
