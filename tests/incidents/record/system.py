import time

from stage import *

TWO = 2 * HOUR + 14 * 60
OFFICE = [f"10.0.{floor}.{desk}" for floor in (1, 2) for desk in range(10, 22)]


def start_sshd():
    start_syslog()
    sh("""ssh-keygen -qt ed25519 -N '' -f /run/host_key; ssh-keygen -qt ed25519 -N '' -f /run/key
        ssh-keygen -qt ed25519 -N '' -f /run/old_key
        for user in deploy alice backup2; do
          useradd -lm -p '*' $user; install -D -o $user -m 600 /run/key.pub /home/$user/.ssh/authorized_keys
        done""")
    write("/run/sshd_config", "HostKey /run/host_key\nListenAddress 127.0.0.1\nLogLevel VERBOSE\nUsePAM no\n"
          "KexAlgorithms curve25519-sha256\n")
    start("/usr/sbin/sshd -D -f /run/sshd_config", 22, env=ENV)


def ssh(user, source, key="key"):
    sh(f"""ssh -F none -b {source} -i /run/{key} -o BatchMode=yes -o StrictHostKeyChecking=no \
        -o UserKnownHostsFile=/dev/null {user}@127.0.0.1 true 2>/dev/null""", check=False)


def ordinary_login():
    """People and deploys, some with a mistyped name or an old key."""
    chance = rng.random()
    user = rng.choice(["deplyo", "ubuntu", "admin", "alcie"]) if chance < 0.15 else rng.choice(["deploy", "alice"])
    ssh(user, rng.choice(OFFICE), "old_key" if 0.15 < chance < 0.25 else "key")


@incident
def sshd_failing_client():
    start_sshd()
    for now in timeline(380):
        ordinary_login()
        for _ in range(3 * (HOUR < now < TWO - 1800)):
            ssh("deploy", "10.0.9.41", "old_key")


@incident
def sshd_strange_login():
    start_sshd()
    for _ in timeline(420, {HOUR: lambda: ssh("deploy", "203.0.113.200")}):
        ordinary_login()


@incident
def sshd_key_permissions():
    start_sshd()
    backup = lambda: ssh("backup2", "10.0.9.5")
    for _ in timeline(420, {600: backup, HOUR: lambda: (sh("chmod 777 /home/backup2/.ssh"), backup())}):
        ordinary_login()


@incident
def cron_job_stopped():
    # cron sleeps by the clock, which here runs 300 times too fast.
    fast = {**ENV, "LD_PRELOAD": FAKETIME, "FAKETIME": f"@{stamp(0)} x300", "NO_FAKE_STAT": "1"}
    start_syslog(fast)
    sh("mkdir -p /var/spool/cron/crontabs; rm -f /etc/cron.d/*; : >/etc/crontab")
    jobs = ["queue-mail", "poll-sensors", "flush-cache", "sync-users", "check-disk", "push-metrics", "expire-carts"]
    for job in [*jobs, "backup-db"]:
        write(f"/srv/bin/{job}", "#!/bin/sh\n", 0o755)
        write(f"/etc/cron.d/{job}", f"{'*/5' if job == 'backup-db' else '*'} * * * * root /srv/bin/{job} >/dev/null 2>&1\n")
    start("cron -f", env=fast)
    time.sleep(24)
    sh("chmod 666 /etc/cron.d/backup-db; touch /etc/cron.d/backup-db /etc/cron.d")
    time.sleep(60)


@incident
def java_cause():
    write("/srv/Orders.java", """import java.util.*; import java.util.concurrent.*; import java.util.logging.*;
public class Orders {
  static Logger log = Logger.getLogger("orders");
  static void filter(int depth, Runnable work) { if (depth == 0) work.run(); else filter(depth - 1, work); }
  static void loadRates() {
    try { java.nio.file.Files.readString(java.nio.file.Path.of("/etc/shop/tax-rates.csv")); }
    catch (java.io.IOException e) { throw new IllegalStateException("could not initialise pricing", e); }
  }
  public static void main(String[] args) {
    Random random = new Random(1);
    for (int order = 1; order <= 5000; order++) {
      int id = order;
      try {
        filter(70, () -> {
          if (id == 1700) loadRates();
          if (random.nextInt(100) == 0) Integer.parseInt("n/a");
        });
        log.info("order " + id + " placed by customer " + random.nextInt(9000));
      } catch (RuntimeException e) { log.log(Level.SEVERE, "order " + id + " failed", new CompletionException("request failed", e)); }
    }
  }
}""")
    sh("java -Duser.language=en /srv/Orders.java 2>/var/log/orders.log")


@incident
def build_error():
    for number in range(160):
        functions = "".join(f"int f{number}_{n}(int a, unsigned b) {{ int unused{n}; return a < b; }}\n" for n in range(3))
        write(f"/srv/src/part{number:03}.c", "#include <openssl/quic_api.h>\n" * (number == 30) + functions)
    write("/srv/src/Makefile", "CFLAGS = -Wall -Wextra -fdiagnostics-color=always\nall: $(patsubst %.c,%.o,$(sort $(wildcard *.c)))\n")
    sh("make -k -C /srv/src >/var/log/build.txt 2>&1", check=False)


@incident
def rsync_progress():
    for number in range(3000):
        write(f"/srv/photos/{number // 100}/img_{number:04}.jpg", "x" * rng.randint(100, 4000))
    sh("""chmod 600 /srv/photos/11/img_1142.jpg; install -d -o nobody /srv/copy
        runuser -u nobody -- rsync -av --progress /srv/photos/ /srv/copy >/var/log/rsync.txt 2>&1""", check=False)
