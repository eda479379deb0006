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
      "/etc/docker/ca-key.pem",
      "/etc/ssl/certs/site.key",
      "/etc/ssl/certs/privkey.pem",
      "/srv/app/production.env",
      "/srv/app/.env_old",
      "/srv/app/.envrc",
      "/etc/rancher/k3s/k3s.yaml",
      "/srv/tls/site.key.bak-2031-05-06.gz",
      "/etc/shadow.rpmsave",
      "/root/.pgpass.old.1",
      "/etc/ppp/pap-secrets",
      "/opt/jdk/conf/management/jmxremote.password",
      "/etc/openvpn/client/auth.txt",
      "/etc/ceph/ceph.client.admin.keyring",
    ]
  ) assert.ok(isCredentialFile(path), path);
});

Deno.test("configs, public keys and certificates are not credential files", () => {
  for (
    const path of [
      "/etc/passwd",
      "/etc/pam.d/common-password",
      "/usr/bin/systemd-ask-password",
      "/etc/ssh/sshd_config",
      "/etc/ssh/ssh_host_ed25519_key.pub",
      "/home/a/.ssh/authorized_keys",
      "/home/a/.ssh/config",
      "/etc/letsencrypt/live/example.com/fullchain.pem",
      "/srv/app/.env.example",
      "/srv/app/src/secrets.ts",
      "/etc/nginx/nginx.conf",
      "/etc/docker/ca.pem",
      "/etc/ssl/certs/ISRG_Root_X1.pem",
      "/var/log/auth.log.2.gz",
    ]
  ) assert.ok(!isCredentialFile(path), path);
});
