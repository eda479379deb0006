import socket
import subprocess
import time

from stage import *

TWO = 2 * HOUR + 14 * 60


class Client:
    """A database's own command-line client, which is given one statement after another."""

    def __init__(self, command, sync):
        self.sync = sync
        self.process = subprocess.Popen(
            ["bash", "-c", command], env=ENV, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        )

    def send(self, statement):
        self.process.stdin.write(f"{statement}\n")
        self.process.stdin.flush()

    def run(self, statement):
        self.send(f"{statement}\n{self.sync}")
        while self.process.stdout.readline() not in ("done\n", ""):
            pass


def psql(application="shop"):
    return Client(f"PGAPPNAME={application} psql -qAt -h 127.0.0.1 -U postgres", "\\echo done")


def start_postgres(*settings, env=ON_CLOCK):
    sh("install -d -o postgres /srv/pg /var/log/postgresql; runuser -u postgres -- initdb -N -A trust /srv/pg >/dev/null")
    settings = ["fsync=off", "unix_socket_directories=/tmp", "'log_line_prefix=%m [%p] %q%u@%d '", "log_statement=mod", *settings]
    options = " ".join(f"-c {setting}" for setting in settings)
    start(f"postgres -D /srv/pg {options} 2>/var/log/postgresql/postgresql-15-main.log", 5432, env, "postgres")
    time.sleep(2)
    shop = psql()
    shop.run("""create table stock (id int primary key, count int); insert into stock select n, 99 from generate_series(1, 900) n;
        create table orders (id serial, customer int, note text); create table sessions (token int primary key);""")
    return shop


def trade(shop):
    """Ordinary work, with the errors that an application causes all day."""
    shop.run(rng.choices([
        f"UPDATE stock SET count = count - 1 WHERE id = {rng.randint(3, 900)};",
        f"INSERT INTO orders (customer, note) VALUES ({rng.randint(1, 5000)}, 'web order');",
        f"INSERT INTO sessions VALUES ({rng.randint(1, 900)});",
    ], [4, 4, 2])[0])


@incident
def postgres_deadlock():
    shop = start_postgres()

    def collide():
        web, job = psql(), psql("restock")
        web.run("BEGIN; UPDATE stock SET count = count - 1 WHERE id = 1;")
        job.run("BEGIN; UPDATE stock SET count = count + 50 WHERE id = 2;")
        web.send("UPDATE stock SET count = count - 1 WHERE id = 2; COMMIT;")
        time.sleep(0.3)
        job.send("UPDATE stock SET count = count + 50 WHERE id = 1; COMMIT;")
        time.sleep(0.3)
        # Its timers go by the clock.
        set_clock(TWO + 8)
        time.sleep(3)

    for _ in timeline(4000, {TWO: collide}):
        trade(shop)


@incident
def postgres_slow_query():
    shop = start_postgres("log_statement=none", "log_min_duration_statement=0", env=ENV)
    report = "SELECT o.customer, count(*)\nFROM orders o JOIN orders p ON p.customer <> o.customer\nWHERE o.customer = {}\nGROUP BY 1;"
    shop.run("INSERT INTO orders (customer) SELECT CASE n % 3 WHEN 0 THEN n ELSE 4711 END FROM generate_series(1, 12000) n;")
    shop.run("CREATE INDEX ON orders (customer); ANALYZE;")
    for _ in timeline(3500, {TWO: lambda: shop.run(report.format(4711))}):
        shop.run(report.format(rng.randint(1, 4000))) if rng.random() < 0.3 else trade(shop)


@incident
def postgres_connections():
    shop = start_postgres("max_connections=25", "log_connections=on")
    leaked = []
    for now in timeline(4000, {TWO + 1500: lambda: [client.process.kill() for client in leaked]}):
        trade(shop)
        if TWO < now < TWO + 1500 and len(leaked) < 24 and rng.random() < 0.15:
            leaked.append(psql("metrics-exporter"))
            leaked[-1].run("")
        if rng.random() < 0.03:
            sh("PGAPPNAME=shop psql -h 127.0.0.1 -U postgres -c '' 2>/dev/null", check=False)


@incident
def full_disk():
    sh("mkdir /srv/data; mount -t tmpfs -o size=3m none /srv/data; install -d -o postgres /srv/data/pg")
    shop = start_postgres()
    shop.run("CREATE TABLESPACE data LOCATION '/srv/data/pg'; ALTER TABLE orders SET TABLESPACE data;")

    def back_up():
        note("backup.log", "writing /srv/data/nightly.tar")
        sh("tar -cf /srv/data/nightly.tar /usr/lib/postgresql 2>>/var/log/backup.log", check=False)

    for _ in timeline(5000, {TWO: back_up, TWO + 2400: lambda: sh("rm /srv/data/nightly.tar")}):
        trade(shop)


@incident
def mariadb_slow_query():
    sh("install -d -o nobody /srv/db /var/log/mysql; mariadb-install-db --no-defaults --user=nobody --datadir=/srv/db >/dev/null")
    start("""mariadbd --no-defaults --user=nobody --datadir=/srv/db --socket=/tmp/db --bind-address=127.0.0.1 \
        --slow-query-log --slow-query-log-file=/var/log/mysql/slow.log --long-query-time=0 2>/dev/null""", 3306, env=ENV)
    shop = Client("mariadb --no-defaults -S /tmp/db -nNf --comments", "\\! echo done")
    shop.run("""create database shop; use shop; create table orders (id int primary key, customer int, email text);
        insert into orders select seq, seq % 5000, concat('c', seq, '@example.com') from seq_1_to_9000;""")
    search = "SELECT count(*)\nFROM orders a JOIN orders b ON lower(a.email) = lower(b.email)\nWHERE a.id <> b.id;"
    for _ in timeline(2000, {TWO: lambda: shop.run(search)}):
        shop.run(rng.choice([
            f"SELECT * FROM orders WHERE id = {rng.randint(1, 9000)};",
            f"SELECT count(*) FROM orders WHERE customer = {rng.randint(1, 5000)};",
        ]))


@incident
def redis_cannot_save():
    sh("install -d -o redis /srv/redis /var/log/redis")
    start("redis-server --dir /srv/redis --save '' --loglevel verbose --logfile /var/log/redis/redis-server.log", 6379, ENV, "redis")
    for step in range(4500):
        if step in (1500, 1900):
            sh(f"chown {'root' if step == 1500 else 'redis'} /srv/redis")
        with socket.create_connection(("127.0.0.1", 6379)) as client:
            client.sendall(b"SAVE\r\n" if step % 100 == 0 else f"SET cart:{step} 1\r\n".encode())
            client.recv(999)
