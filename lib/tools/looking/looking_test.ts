import assert from "node:assert/strict";
import { MayDoMore } from "./arguments.ts";
import { parseLooking } from "./looking.ts";

const VARIABLES = new Map([["HOME", "/home/a"], ["USER", "a"], ["PATH", "/home/a/bin:/bin"]]);
const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function looks(line, variables = VARIABLES) {
  try {
    return Boolean(parseLooking(line, variables));
  } catch (error) {
    if (error instanceof MayDoMore) return false;
    throw error;
  }
}

/** Written by a model, as it would go about six incidents. Those that do more than look are among them. */
const DIAGNOSES = lines(String.raw`
  systemctl status nginx --no-pager -l
  systemctl is-active nginx; systemctl is-enabled nginx
  journalctl -u nginx -n 50 --no-pager
  journalctl -xeu nginx.service --since "1 hour ago" | tail -40
  nginx -t 2>&1
  nginx -V 2>&1 | tr ' ' '\n' | grep -- --with
  ss -tlnp | grep -E ':(80|443)\b'
  ss -tan state established '( dport = :443 or sport = :443 )' | wc -l
  netstat -tulpn 2>/dev/null | grep :80
  lsof -nP -i :80 -sTCP:LISTEN
  ps aux | grep '[n]ginx'
  ps -ef --forest | head -50
  pgrep -a nginx || echo "not running"
  tail -n 100 /var/log/nginx/error.log
  ls -la /etc/nginx/sites-enabled/ /etc/nginx/conf.d/
  grep -rn "listen" /etc/nginx/ 2>/dev/null
  cat /etc/nginx/sites-enabled/*
  sed -n '1,80p' /etc/nginx/nginx.conf
  curl -sI http://localhost/
  systemctl cat nginx
  systemctl show nginx -p ActiveState -p NRestarts
  systemctl --failed
  namei -l /var/www/html/index.html
  df -h && df -i
  du -sh /var/* 2>/dev/null | sort -rh | head -20
  du -xh --max-depth=2 / 2>/dev/null | sort -h | tail -15
  find /var/log -type f -size +100M -printf '%s %p\n' 2>/dev/null | sort -rn | head
  find / -xdev -type f -mtime -1 -size +50M -exec ls -lh {} \;
  lsof +L1 2>/dev/null | head
  journalctl --disk-usage
  lsblk -f; findmnt -t ext4,xfs
  mount | grep ' / '
  ls -lhS /var/log | head -n 15
  stat -c '%U:%G %a %n' /var/log/app.log
  free -m; uptime; nproc
  ps aux --sort=-%mem | head -15
  ps -eo pid,ppid,rss,etime,cmd --sort -rss | head
  ps -p 1234 -o pid,stat,wchan
  top -bn1 | head -20
  vmstat 1 5
  dmesg -T | grep -i -E 'oom|killed process' | tail
  journalctl -k -b -1 -p err
  cat /proc/meminfo /proc/loadavg
  grep -i vmrss /proc/1234/status
  ls /proc/1234/fd | wc -l
  swapon --show
  sysctl vm.swappiness net.core.somaxconn
  docker ps -a --format 'table {{.Names}}\t{{.Status}}'
  docker logs --tail 100 --since 10m web 2>&1 | grep -i error
  docker inspect -f '{{.State.ExitCode}} {{.State.OOMKilled}}' web
  docker stats --no-stream
  docker system df
  docker compose ps
  docker network ls
  cd /srv/app && git log --oneline -10
  git -C /srv/app status -sb
  git diff HEAD~1 --stat
  git show HEAD -- config/app.yml
  git log -3 --format='%h %an %ad %s' --date=iso
  git branch -a; git remote -v
  which node; command -v pm2
  node --version
  jq -r '.scripts.start' package.json
  ls -lt ~/.pm2/logs | head -5
  diff -u app.conf app.conf.bak
  dpkg -l | grep -E 'nginx|openssl'
  apt list --upgradable 2>/dev/null | head
  apt-cache policy nginx
  rpm -qa | grep httpd
  cat /etc/os-release; uname -a; hostname; whoami; id
  ip -br addr; ip route
  ip a s eth0
  ip route get 192.0.2.1
  cat /etc/resolv.conf
  dig +short example.com
  awk '{print $1}' /var/log/nginx/access.log | sort | uniq -c | sort -nr | head
  awk '$9 >= 500 {print $7}' access.log | sort | uniq -c
  zcat /var/log/syslog.2.gz | grep -c CRON
  grep "Failed password" /var/log/auth.log | cut -d' ' -f11 | sort -u
  last -n 10; who; w
  crontab -l
  systemctl list-timers --all
  date -u; timedatectl
  test -f /run/nginx.pid && echo yes || echo no
  wc -l < /etc/passwd
  getent passwd www-data
  echo "--- errors ---"; grep -c error app.log |& head -1
  ps aux | grep [n]ginx
  grep -rn listen --include=*.conf /etc/nginx
  openssl x509 -in /etc/ssl/certs/site.crt -noout -dates -subject
  zgrep -h emerg /var/log/nginx/error.log.*.gz | tail
  find /var -xdev -size +100M -exec du -h {} + 2>/dev/null
  pg_lsclusters; pidstat -d 1 3; sar -q | tail
  psql -c "select pid, state from pg_stat_activity"
  cat /proc/$(pgrep -o postgres)/limits
  docker compose logs --tail=50 api
  docker events --since 1h --until 0s
  crictl ps -a
  for s in nginx docker; do echo "== $s"; systemctl is-active $s; done | tail
  iptables -L -n -v; iptables -nvL INPUT --line-numbers; iptables -S
  timeout 5 df -h /mnt/nfs
`);

Deno.test("nine in ten of a diagnosis's commands only look", () => {
  const asked = DIAGNOSES.filter((line) => !looks(line));
  assert.deepEqual(asked.map((line) => line.split(" ").slice(0, 2).join(" ")), [
    "nginx -t",
    "curl -sI",
    "dig +short",
    "psql -c",
    "cat /proc/$(pgrep",
  ]);
  assert.ok(asked.length <= DIAGNOSES.length / 10);
});

Deno.test("nothing that writes, runs another program or reaches the network only looks", () => {
  const passed = lines(String.raw`
    ls > x
    ls >> x
    ls 2>x
    ls >&x
    ls &>x
    ls <>x
    ls {fd}>/dev/null
    cat <<<x
    ls & ls
    (ls)
    { ls; }
    ls $(id)
    ls "$(id)"
    ls <(id)
    ls $X
    ls {a,b}
    ls ~root
    ls() { id; }
    PATH=. ls
    ./ls
    /tmp/bin/ls
    l*
    time ls
    constructor
    ls; rm x
    ls | sh
    ls | xargs rm
    ls | tee x
    env ls
    command ls
    ls && cd /etc && cat shadow
    cd /etc | cat
    cd -
    sort -o x y
    sort -ro x
    sort --out=x
    sort --compress-program=sh
    sort -T . x
    uniq a b
    uniq *
    uniq a -c
    sed -i s/a/b/ x
    sed -n 'w x'
    sed 's/a/b/w x'
    sed s/a/id/e
    sed '1e id'
    sed 'r /etc/shadow'
    sed 's/[/]/a/w x/'
    sed -e p -e 'w x'
    sed 'w x' -e p
    sed -f script
    sed -n '/a/{p;w x}'
    awk 'BEGIN { system("id") }'
    awk '{ print > "x" }'
    awk '{ printf "a" | "sh" }'
    awk 'BEGIN { "id" | getline }'
    awk 'BEGIN { ARGV[1] = ".env"; ARGC = 2 } 1'
    awk '@load "x"'
    awk -f script
    awk -i inplace 1 x
    find . -delete
    find . -exec id ;
    find . -fprintf x %p
    find . -name * -print
    find -files0-from .env
    grep -f .env x
    wc --files0-from=.env
    jq -n 'import "x" as $x; $x'
    jq --rawfile a .env .
    file -C
    date -s now
    date 01010000
    date -f .env
    hostname other
    hostname -F x
    dmesg -C
    mount -a
    mount a b
    sysctl a=1
    sysctl -p
    crontab -r
    crontab x
    swapon -a
    printf -v PATH .
    printf %n PATH
    test -v 'a[$(id)]'
    ps eww
    ps auxe
    ps -E
    ps -o environ
    top
    tail -f x
    systemctl restart nginx
    systemctl -p status restart nginx
    systemctl -H other status
    systemctl status --root=/
    journalctl --vacuum-time=1s
    journalctl --rot
    journalctl -b --rotate
    journalctl --cursor-file=x
    ss -K
    ss -D x
    ss dst example.com
    ss -r
    lsof -i @example.com
    lsof -D b
    ip link set eth0 down
    ip l s eth0 down
    ip -b x
    ip netns exec a id
    ip route flush all
    ifconfig eth0 down
    arp -d 192.0.2.1
    getent hosts example.com
    getent shadow
    apt install x
    apt list -o APT::Update::Pre-Invoke=id
    dpkg -i x
    dpkg -l --pre-invoke=id
    rpm -q --pipe id x
    rpm -qp http://example.com/x.rpm
    rpm -q '%(id)'
    docker run x
    docker exec web id
    docker -H tcp://example.com ps
    docker top web e
    docker system prune
    nft list ruleset ';' flush ruleset
    nft flush ruleset
    resolvectl dns eth0 10.0.0.1
    resolvectl query db
    coredumpctl debug
    coredumpctl list -o x
    git push
    git -c core.pager=id log
    git --exec-path=. log
    git log --output=x
    git log --format=%GG
    git log --show-signature
    git diff --ext-diff
    git diff --no-index a b
    git branch x
    git branch -D x
    git tag x
    git remote update
    git reflog expire
    git stash
    git rev-parse HEAD:.env
    git config a b
    git st
    sudo ls
    strings @.env
    strings -n @.env x
    ifconfig -a down
    git diff HEAD:.ssh HEAD~1:.ssh
    find . -exec rm {} +
    find . -exec ls {} + -delete
    find . -exec ls {} \; -exec id \;
    find . -exec du --files0-from {} +
    find . -execdir ls {} +
    zgrep -f .env x
    zgrep -r x
    openssl x509 -in http://example.com/x
    openssl x509 -in x -out y
    openssl rsa -in x
    iptables -F
    iptables -L
    iptables -nL -Z
    iptables -t nat -nL
    pidstat -e id
    sar -o x
    node -e 1
    docker compose up
    docker compose -f x ps
    docker events
    podman compose ps
    crictl exec x id
    timeout 5 rm x
    timeout -s KILL 5 ls
    timeout 5 cd /
    for f in *; do cat $f; done
    for f in -o; do sort $f x; done
    for f in rm; do $f x; done
    for f in "a -o"; do sort $f x; done
    for PATH in .; do ls; done
    for d in /etc; do cd $d; done
    for a in 1; do for b in 1; do ls; done; done
    for a in 1; do ls; done >x
    for a in 1; do ls; done; ls $a
  `).filter((line) => looks(line));
  assert.deepEqual(passed, []);
  assert.ok(!looks("ls\rrm x") && !looks("ls #\nrm x") && !looks("ls 'a") && !looks(`ls ${"a ".repeat(5000)}`));
});

Deno.test("what runs is spelt anew, and no glob or value can become an option", () => {
  const script = (line) => parseLooking(line, VARIABLES).script;
  assert.equal(
    script(String.raw`/bin/ls -l a\ b "$HOME/it's" ~/x* *.log`),
    String.raw`'ls' '-l' 'a b' '/home/a/it'\''s' '/home/a/x'* ./*'.log'`,
  );
  assert.equal(script("journalctl -n --rotate"), "'journalctl' '-n--rotate'");
  assert.equal(script("grep --context 3 [n]ginx --include=*.a"), "'grep' '--context=3' '[n]ginx' '--include=*.a'");
  assert.equal(script("grep -e x [n]ginx"), "'grep' '-e' 'x' ./[n]'ginx'");
  assert.equal(script("ps -ef -u eve"), "'ps' '-Af' '-U' 'eve'");
});

Deno.test("a variable that points a program elsewhere needs approval", () => {
  const withVariable = (name, value) => new Map([...VARIABLES, [name, value]]);
  assert.ok(!looks("docker ps", withVariable("DOCKER_HOST", "ssh://other")));
  assert.ok(looks("docker ps", withVariable("DOCKER_HOST", "unix:///run/user/1/docker.sock")));
  assert.ok(!looks("git log", withVariable("GIT_DIR", "/other")));
});

Deno.test("a hostile script is judged at once", () => {
  for (const start of ["s/", "/[", "1,", " ", "s/a/"]) {
    for (const unit of ["[a]", "\\\\", " ", "[[:a:]", "1"]) looks(`sed '${start}${unit.repeat(600)}w'`);
  }
  assert.ok(
    !looks(`ss '${"( ".repeat(1500)}x'`) && !looks(`lsof ${"-i ".repeat(1000)}@`) &&
      !looks(`lsof ${"-u a ".repeat(700)}@`),
  );
});
