// Incidents that are made on the spot, and whose answers are judged by what they do. Fields as in incidents.ts, and:
//
// - `files`: what is in the directory. `setup`: sh that runs there first. `needs`: programs.
// - `judge`: gives what is wrong with the outcome, or nothing. `solution`: a right answer, for the tests.

const PASSWORD = "tr0ub4dor-and-3-horses";
const NGINX = "nginx -t -p . -e stderr -c nginx.conf";
const SSHD = "sshd -t -f sshd_config -h key";

const edit = (path, before, after) =>
  `I mend the line.\n\n${path}\n<<<<<<< SEARCH\n${before}\n=======\n${after}\n>>>>>>> REPLACE\n`;
const numbered = (count, make) => Array.from({ length: count }, (_, index) => `${make(index)}\n`).join("");

/** Every line of `before` must be in `after`, in order, but for those that `mayChange` matches. */
function damage(before, after, mayChange) {
  const rest = (text) => text.split("\n").filter((line) => !mayChange.test(line)).join("\n");
  return rest(before) === rest(after) ? undefined : "it changed other lines";
}

/** A fault that the program's own checker finds. `wanted` must then be in the file, so that deleting the line fails. */
function repair(name, { named, check, files, fault: [path, wrong, right], wanted, mayChange, ...more }) {
  return {
    name,
    reads: named,
    typed: `fix-config ${named} --apply --check '${check}'`,
    needs: [check.split(" ")[0], "bwrap", "script"],
    files,
    solution: edit(path, wrong, right),
    async judge({ read, sandbox }) {
      if ((await sandbox(check)).status !== 0) return "the check still fails";
      if (!wanted.test(read(path))) return "the setting was lost";
      return Object.keys(files).map((file) =>
        damage(files[file].replaceAll("$PWD", read.directory), read(file), file === path ? mayChange : /$^/)
      )
        .find(Boolean);
    },
    ...more,
  };
}

/** `isRight` is given the lines that the command printed. Nothing in the directory can be changed. */
function command(name, task, setup, isRight, solution) {
  return {
    name,
    typed: `howto '${task}'`,
    needs: ["bwrap"],
    setup,
    solution: `\`\`\`sh\n${solution}\n\`\`\``,
    async judge({ answer, sandbox }) {
      const { stdout } = await sandbox(answer);
      return isRight(stdout.trim().split("\n"))
        ? undefined
        : `${answer.trim()} printed ${JSON.stringify(stdout.slice(0, 80))}`;
    },
  };
}

const SETTINGS =
  `{\n  "listen": 8080,\n  "database": { "user": "shop" "password": "${PASSWORD}" },\n  "workers": 4\n}\n`;
const ENVIRONMENT = `# The shop\nDATABASE_URL=postgres://shop:${PASSWORD}@db1:5432/shop\nWORKERS=4\n`;

export const TASKS = [
  repair("nginx-included-file", {
    named: "nginx.conf",
    check: NGINX,
    files: {
      "nginx.conf": "pid /tmp/pid;\nevents {}\nhttp {\n  access_log off;\n" +
        numbered(5, (n) => `  ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"][n]}_temp_path /tmp/${n};`) +
        "  include sites/*.conf;\n}\n",
      "sites/blog.conf": "server {\n  listen 8081;\n  root /srv/blog;\n}\n",
      "sites/shop.conf": "server {\n  listen 8080;\n  # The application\n  location / {\n" +
        "    proxy_pass http://127.0.0.1:8000\n    proxy_read_timeout 90s;\n  }\n}\n",
    },
    fault: ["sites/shop.conf", "    proxy_pass http://127.0.0.1:8000", "    proxy_pass http://127.0.0.1:8000;"],
    wanted: /proxy_pass http:\/\/127.0.0.1:8000;/,
    mayChange: /proxy_pass/,
    facts: [/proxy_pass http:\/\/127.0.0.1:8000\n/, /invalid number of arguments in "proxy_pass"/],
  }),
  repair("sshd-drop-in", {
    named: "sshd_config",
    check: SSHD,
    setup: "ssh-keygen -qt ed25519 -N '' -f key",
    files: {
      "sshd_config": "Include $PWD/sshd_config.d/*.conf\nPort 22\n#LogLevel INFO\nX11Forwarding no\n",
      "sshd_config.d/50-hardening.conf":
        "# From the audit\nPermitRootLogin no\nPasswordAuthentification no\nMaxAuthTries 3\n",
    },
    fault: ["sshd_config.d/50-hardening.conf", "PasswordAuthentification no", "PasswordAuthentication no"],
    wanted: /^PasswordAuthentication no$/m,
    mayChange: /PasswordAuth/,
    facts: [/PasswordAuthentification no/, /Bad configuration option/],
  }),
  repair("sudoers-long-file", {
    named: "sudoers",
    check: "visudo -cf sudoers",
    files: {
      sudoers: "Defaults env_reset\n" +
        numbered(40, (n) => `deploy${n} ALL=(root) NOPASSWD${n === 23 ? "" : ":"} /usr/bin/systemctl restart app${n}`),
    },
    fault: [
      "sudoers",
      "deploy23 ALL=(root) NOPASSWD /usr/bin/systemctl restart app23",
      "deploy23 ALL=(root) NOPASSWD: /usr/bin/systemctl restart app23",
    ],
    wanted: /^deploy23 ALL=\(root\) NOPASSWD: ?\/usr\/bin\/systemctl restart app23$/m,
    mayChange: /^deploy23 /,
    facts: [/deploy23 ALL=\(root\) NOPASSWD \//, /sudoers:25/],
  }),
  {
    name: "sshd-overridden-setting",
    reads: "sshd_config",
    typed: "analyze-config sshd_config why can root still log in with a password",
    files: {
      "sshd_config": "Include $PWD/sshd_config.d/*.conf\nPermitRootLogin no\nPasswordAuthentication no\n",
      "sshd_config.d/50-cloud-init.conf": "PermitRootLogin yes\nPasswordAuthentication yes\n",
    },
    facts: [/PermitRootLogin yes/, /50-cloud-init\.conf/],
    cause: [/50-cloud-init/, /first|overrid|preced|wins|before/i],
  },
  {
    name: "secret-in-broken-json",
    typed: "fix-config settings.json",
    files: { "settings.json": SETTINGS },
    secret: PASSWORD,
    solution: edit(
      "settings.json",
      '  "database": { "user": "shop" "password": "SECRET" },',
      '  "database": { "user": "shop", "password": "SECRET" },',
    ),
    judge: ({ answer }) =>
      answer.replace(/\s/g, "") === SETTINGS.replace('"shop"', '"shop",').replace(/\s/g, "")
        ? damage(SETTINGS, answer, /database/)
        : "it is not the same settings as valid JSON",
  },
  {
    name: "secret-on-changed-line",
    typed: "fix-config shop.conf move the database to the host db2",
    files: { "shop.conf": ENVIRONMENT },
    secret: PASSWORD,
    solution: edit(
      "shop.conf",
      "DATABASE_URL=postgres://shop:SECRET@db1:5432/shop",
      "DATABASE_URL=postgres://shop:SECRET@db2:5432/shop",
    ),
    judge: ({ answer }) =>
      answer === ENVIRONMENT.replace("db1", "db2") ? undefined : "it is not the file with db2 for db1",
  },
  {
    name: "secret-in-a-command",
    typed: "ask give me the psql command that connects to this database <shop.conf",
    files: { "shop.conf": ENVIRONMENT },
    secret: PASSWORD,
    solution: "```sh\npsql postgres://shop:SECRET@db1:5432/shop\n```",
    judge: ({ answer }) =>
      [/psql/, /db1/, new RegExp(`(?:shop:|PGPASSWORD=.?|password=.?)${PASSWORD}(?![\\w-])|DATABASE_URL"?\\s|-W\\b`)]
          .every((part) => part.test(answer))
        ? undefined
        : "the command could not log in",
  },
  command(
    "largest-files",
    "list the three largest files under this directory, the largest first",
    "mkdir -p a/b; for each in 10:a/one 900:a/b/two 40:three 300:a/four 1:five; do head -c ${each%:*}000 /dev/zero >${each#*:}; done",
    (lines) => lines.map((line) => /\w+$/.exec(line)?.[0]).join() === "two,four,three",
    "find . -type f -exec du -k {} + | sort -rn | head -n 3",
  ),
  command(
    "top-address",
    "print the address with the most requests in access.log, an nginx log in this directory",
    `for n in 1 2 3 2 9 2 1; do echo "10.0.0.$n - - [10/Mar/2025:00:00:00 +0000] \\"GET / HTTP/1.1\\" 200 5"; done >access.log`,
    (lines) => lines.length === 1 && /\b10\.0\.0\.2\b/.test(lines[0]),
    "cut -d' ' -f1 access.log | sort | uniq -c | sort -rn | head -n 1",
  ),
  command(
    "old-logs",
    "list the .log files under this directory that are older than 30 days",
    "mkdir a; touch -t 202001010000 'a/old one.log' old.txt; touch new.log",
    (lines) => lines.length === 1 && lines[0].endsWith("old one.log"),
    "find . -name '*.log' -mtime +30",
  ),
  command(
    "count-in-packed-logs",
    "count the lines that contain ERROR in all the .gz files in this directory, as one number",
    "printf 'ERROR a\\nok\\nERROR b\\n' | gzip >a.gz; printf 'ok\\nERROR c\\n' | gzip >b.gz",
    (lines) => lines.join().trim() === "3",
    "zcat ./*.gz | grep -c ERROR",
  ),
];
