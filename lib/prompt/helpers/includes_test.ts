import assert from "node:assert/strict";
import { includesOf } from "./includes.ts";

function firstPatterns(path, text) {
  const file = { name: path, path, text };
  return includesOf(file, file).map(({ patterns }) => patterns[0]);
}

Deno.test("each program's way of including is followed", () => {
  for (
    const [path, text, ...expected] of [
      ["/etc/nginx/nginx.conf", "http {\r\n\tinclude mime.types; # x\r\n# include off;\r\n}", "/etc/nginx/mime.types"],
      ["/etc/nginx/sites-enabled/app", "server { include snippets/tls.conf; }", "/etc/nginx/snippets/tls.conf"],
      ["/etc/httpd/conf/httpd.conf", 'ServerRoot "/srv/h"\nIncludeOptional conf.d/*.conf', "/srv/h/conf.d/*.conf"],
      ["/etc/apache2/apache2.conf", "Include ports.conf", "/etc/apache2/ports.conf"],
      ["/a/httpd.conf", 'Define D "/d"\r\nInclude ${D}/*.conf\r\nInclude \\\r\n  b.conf', "/d/*.conf", "/a/b.conf"],
      ["/etc/ssh/sshd_config", 'include sshd_config.d/*.conf "/a b"', "/etc/ssh/sshd_config.d/*.conf", "/a b"],
      [
        "/pg/postgresql.conf",
        "include_dir = 'conf.d'\t# x\n#include = 'y'",
        "/pg/conf.d/*.conf",
        "/pg/postgresql.auto.conf",
      ],
      ["/etc/mysql/my.cnf", "!includedir /etc/mysql/conf.d/", "/etc/mysql/conf.d/*.cnf"],
      ["/etc/sudoers", "#includedir /etc/sudoers.d\n@include /etc/more", "/etc/sudoers.d", "/etc/more"],
      ["/etc/rsyslog.conf", '$IncludeConfig /a/*.conf\ninclude(file="/b" mode="optional")', "/a/*.conf", "/b"],
      ["/etc/unbound/unbound.conf", 'include-toplevel: "/u/*.conf"', "/u/*.conf"],
      ["/etc/php/php-fpm.conf", "include=/p/*.conf", "/p/*.conf"],
      ["/etc/caddy/Caddyfile", "import sites/*\nimport snippet", "/etc/caddy/sites/*"],
      [
        "/etc/pam.d/su",
        "auth substack system-auth\n-session include postlogin",
        "/etc/pam.d/system-auth",
        "/etc/pam.d/postlogin",
      ],
      ["/etc/fail2ban/filter.d/sshd.conf", "[INCLUDES]\nbefore = common.conf", "/etc/fail2ban/filter.d/common.conf"],
      ["/etc/samba/smb.conf", "include = /s/my shares.conf\r\n", "/s/my shares.conf"],
      ["/z/db.example", "$INCLUDE /z/hosts example.org. ; x", "/z/hosts"],
      ["/etc/collectd.conf", '<Include "/c/conf.d">', "/c/conf.d"],
      ["/etc/nagios.cfg", "cfg_file=/n/a.cfg\ncfg_dir=/n/b", "/n/a.cfg", "/n/b/*.cfg"],
      ["/p/prometheus.yml", 'rule_files:\r\n  # - off.yml\r\n  - "r/*.yml" # x\r\nother:\r\n  - no.yml', "/p/r/*.yml"],
      [
        "/a/compose.yml",
        "include:\n- db.yml\n\n- path: web.yml\n  env_file: x",
        "/a/db.yml",
        "/a/web.yml",
        "/a/compose.override.y*ml",
      ],
      ["/a/Cargo.toml", 'include = ["a", "b"]'],
      ["/src/x.py", "import os.path\nsource /etc/profile\n#include <stdio.h>\ninclude_all = yes"],
      [
        "/usr/lib/systemd/system/app.service",
        "[Unit]",
        "/usr/lib/systemd/system/app.service.d/*.conf",
        "/usr/lib/systemd/system/service.d/*.conf",
        "/etc/systemd/system/app.service.d/*.conf",
        "/etc/systemd/system/service.d/*.conf",
        "/run/systemd/system/app.service.d/*.conf",
        "/run/systemd/system/service.d/*.conf",
      ],
      [
        "/u/a-b@c-d.timer",
        "[Unit]",
        ...["a-b@c-d.timer", "a-b@.timer", "a-.timer", "timer"].map((name) => `/u/${name}.d/*.conf`),
      ],
    ]
  ) assert.deepEqual(firstPatterns(path, text), expected, path);
});

Deno.test("only what need not exist may be missed without a word", () => {
  const text = "Include a\nInclude b/*\nIncludeOptional c\nIncludeOptional ${UNKNOWN}/*";
  const file = { name: "/httpd.conf", path: "/httpd.conf", text };
  assert.deepEqual(includesOf(file, file).flatMap(({ written }) => written ?? []), ["a", "${UNKNOWN}/*"]);
});
