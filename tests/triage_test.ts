import assert from "node:assert/strict";
import { freePort, which } from "./lab/process.ts";
import { ISOLATED } from "./lab/server.ts";
import { startLab } from "./lab/session.ts";

const sectionOf = (report, title) => report.split(`\n## ${title}`)[1]?.split("\n## ")[0] ?? `no ${title} in ${report}`;

const DMESG = `#!/bin/sh
echo '[0.0] Kernel command line: console=ttyS0 panic=1 pci=off'
echo '[0.1] Unknown parameters "softlockup_panic=1 panic_on_warn=1"'
echo '[1.0] EXT4-fs (vda): re-mounted. Opts: errors=remount-ro'
echo '[9.0] Out of memory: Killed process 4121 (java)'
`;

Deno.test(
  "triage finds why nginx is down: who has its port, its log, and what changed",
  { ignore: !ISOLATED },
  async () => {
    const port = freePort();
    const setup = `
    mkdir /var/log/nginx /var/log/other; echo unrelated >/var/log/other/a.log
    mount -t tmpfs none /usr/local/etc
    echo 'pid /tmp/pid; events {} http { server { listen 127.0.0.1:${port}; } }' >/usr/local/etc/site.conf
    ${which("socat")} TCP-LISTEN:${port},bind=127.0.0.1,fork /dev/null &
    until ${which("ss")} -tln | grep -q :${port}; do sleep 0.1; done
    ${which("nginx")} -c /usr/local/etc/site.conf -e /var/log/nginx/error.log 2>/dev/null || :
    echo '2025-03-01 02:00:00 upgrade nginx:amd64 1.22.1-8 1.22.1-9' >/var/log/dpkg.log
    echo 'Mar  1 02:00:00 web1 kernel: I/O error, dev sda' >/var/log/syslog
    for n in $(seq 200); do echo "Mar  1 02:00:01 web1 sshd[$n]: Failed password for invalid user u$n"; done >>/var/log/syslog
    cp $HOME/dmesg /usr/local/etc/dmesg`;
    await using lab = await startLab({
      server: { setup, sudo: "nopasswd", files: { dmesg: DMESG }, commands: { dmesg: "/usr/local/etc/dmesg" } },
      ssh: 'notes = "the shop lives here"',
    });
    const { stdout } = await lab.run(`triage 'Why is Nginx down? $(touch ran) *'`);
    assert.match(sectionOf(stdout, "End of /var/log/nginx/error.log"), /bind\(\) to .* Address already in use/);
    assert.match(sectionOf(stdout, "Processes of nginx"), /^\nnone\n/);
    assert.match(sectionOf(stdout, "Listening sockets"), new RegExp(`127.0.0.1:${port}`));
    assert.match(sectionOf(stdout, "Latest package changes"), /upgrade nginx/);
    assert.match(sectionOf(stdout, "Configuration changed"), /site.conf/);
    assert.match(sectionOf(stdout, "Recent errors"), /^\n.*I\/O error, dev sda\n.*u200 \(after 199 similar lines\)\n$/);
    assert.equal(sectionOf(stdout, "Kernel errors"), "\n[9.0] Out of memory: Killed process 4121 (java)\n");
    assert.match(lab.provider.requests.at(-1).text, /the shop lives here/);
    assert.ok(!stdout.includes("unrelated") && (await lab.run("ls ran")).status !== 0);
    const asRoot = await lab.run("triage --sudo the site is down");
    assert.match(sectionOf(asRoot.stdout, "Listening sockets"), new RegExp(`:${port} .*"socat"`));
    assert.match(asRoot.stdout, /Address already in use/);
  },
);

// systemd cannot run in the lab, so these answer as its programs do.
const SYSTEMCTL = `#!/bin/sh
case $* in
  *--failed | *--state=*) echo 'backup.service loaded failed failed Nightly backup' ;;
  list-units*) printf '%s.service loaded active running A service\\n' backup cron postgresql@15-main systemd-udevd ;;
  status*) echo "status: $*"; exit 3 ;;
esac
`;

Deno.test(
  "triage looks into the units that the symptom names and those that failed",
  { ignore: !ISOLATED },
  async () => {
    const files = {
      "bin/systemctl": SYSTEMCTL,
      "bin/journalctl": '#!/bin/sh\necho "journal: $*"\n',
      "bin/id": "#!/bin/sh\necho adm\n",
    };
    const setup = "mkdir -p /run/systemd/system /run/systemd/journal";
    await using lab = await startLab({ server: { files, setup } });
    const { stdout } = await lab.run("PATH=$HOME/bin:$PATH triage the system is slow and postgres hangs");
    assert.deepEqual(stdout.match(/(?<=^## Service ).*/gm), ["postgresql@15-main", "backup"]);
    assert.match(sectionOf(stdout, "Service backup"), /status: .* backup.service/);
    assert.match(sectionOf(stdout, "Journal of postgresql@15-main"), /journal: -u postgresql@15-main.service/);
  },
);
