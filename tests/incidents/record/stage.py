"""A small server to stage an incident on, whose clock moves only when it is told to."""
import glob
import http.client
import os
import random
import subprocess
import time
from pathlib import Path

INCIDENTS = {}
HOUR = 3600
FAKETIME = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0]
CLOCK = "/run/clock"
SHOP = (Path(__file__).parent / "shop.py").read_text()
ENV = {"PATH": "/usr/sbin:/usr/bin:/usr/lib/postgresql/15/bin", "TZ": "UTC", "LANG": "C.UTF-8", "HOME": "/srv"}
ON_CLOCK = {
    **ENV,
    "LD_PRELOAD": FAKETIME,
    "FAKETIME_TIMESTAMP_FILE": CLOCK,
    "FAKETIME_NO_CACHE": "1",
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    "NO_FAKE_STAT": "1",
}
MIDNIGHT = 1741564800  # 2025-03-10
started = []
rng = random.Random(1)


def incident(function):
    INCIDENTS[function.__name__.replace("_", "-")] = function
    return function


def enter():
    sh("""hostname web1; ip link set lo up
        for net in 10.0.0.0/8 192.0.2.0/24 198.51.100.0/24 203.0.113.0/24; do ip route add local $net dev lo; done
        for path in /run /srv /home /var/log /var/tmp /var/spool /dev/shm /tmp; do mount -t tmpfs none $path; done
        mkdir /run/etc /run/etc.work /run/dev /run/sshd; chmod 755 /run /srv /home
        mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc.work none /etc
        cp -a /dev/null /dev/zero /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr /run/dev
        mkdir -m 1777 /run/dev/shm; mount --rbind /run/dev /dev""", cwd="/")
    os.chdir("/srv")
    set_clock(0)


def stamp(seconds):
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(MIDNIGHT + seconds))


def set_clock(seconds):
    Path(f"{CLOCK}.new").write_text(f"{stamp(seconds)}.{int(seconds % 1 * 1000):03d}\n")
    os.replace(f"{CLOCK}.new", CLOCK)


def timeline(count, events={}, hours=4):
    """Moves the clock through `count` uneven steps, and runs each event when its time has come."""
    waiting = sorted(events.items())
    for now in sorted(rng.uniform(0, hours * HOUR) for _ in range(count)):
        set_clock(now)
        while waiting and waiting[0][0] <= now:
            waiting.pop(0)[1]()
        yield now


def write(path, text, mode=0o644):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    os.chmod(path, mode)


def sh(script, check=True, env=ENV, **options):
    return subprocess.run(["bash", "-ec", script], env=env, check=check, stdin=subprocess.DEVNULL, **options)


def start(command, port=None, env=ON_CLOCK, user=None):
    started.append(subprocess.Popen(["bash", "-c", f"exec {command}"], env=env, user=user, stdin=subprocess.DEVNULL))
    if port:
        wait_for(lambda: f":{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text())
    return started[-1]


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError(subprocess.getoutput("tail -n 5 $(find /var/log -type f)"))


def stop_all():
    time.sleep(1.5)
    for process in started:
        process.kill()


def start_syslog(env=ON_CLOCK):
    write("/run/rsyslog.conf", """module(load="imuxsock" SysSock.UseSysTimeStamp="off" SysSock.RateLimit.Interval="0")
        module(load="builtin:omfile" template="RSYSLOG_TraditionalFileFormat")
        auth,authpriv.* /var/log/auth.log
        local0.* /var/log/haproxy.log
        *.*;auth,authpriv,local0.none /var/log/syslog\n""")
    start("rsyslogd -n -f /run/rsyslog.conf -i /run/rsyslog.pid", env=env)
    wait_for(lambda: os.path.exists("/dev/log"))


def start_shop(port=8000, log="/var/log/shop/app.log"):
    write("/srv/shop/app.py", SHOP)
    Path(log).parent.mkdir(exist_ok=True)
    return start(f"/usr/bin/python3 -u /srv/shop/app.py {port} >>{log} 2>&1", port)


def note(log, text):
    """A line from a deploy script."""
    sh(f"echo \"$(date '+%F %T') {text}\" >>/var/log/{log}", env=ON_CLOCK)


BROWSERS = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/133.0.0.0 Safari/537.36",
]


def get(path, source=None, agent=None, port=80, method="GET", body=None):
    source = source or f"{rng.choice(['198.51.100', '192.0.2'])}.{rng.randint(1, 250)}"
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=20, source_address=(source, 0))
    try:
        connection.request(method, path, body, {"User-Agent": agent or rng.choice(BROWSERS), "Host": "shop.example"})
        return connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def visit(port=80, base=""):
    """An ordinary request. Some fail, as on any site."""
    path = rng.choices(
        ["/", "/cart", f"/items/{rng.randint(1, 900)}", f"/search?q={rng.randint(1, 9999)}", "/static/app.js",
         f"/static/old-{rng.randint(1, 40)}.png", "/recommend", "/coupon"],
        [20, 10, 30, 10, 15, 6, 4, 2],
    )[0]
    get(base + path, port=port)
