import time

from stage import *

TWO = 2 * HOUR + 14 * 60


def start_nginx(server="", http="", env=ON_CLOCK):
    write("/srv/www/static/app.js", "x" * 4000)
    write("/etc/nginx/nginx.conf", f"""daemon off; user www-data; pid /run/nginx.pid; env LD_PRELOAD; env NO_FAKE_STAT;
        env FAKETIME_TIMESTAMP_FILE; env FAKETIME_NO_CACHE; env FAKETIME_DONT_FAKE_MONOTONIC;
        error_log /var/log/nginx/error.log warn; events {{}}
        http {{ client_body_temp_path /tmp/a; proxy_temp_path /tmp/b; fastcgi_temp_path /tmp/c; uwsgi_temp_path /tmp/d;
          scgi_temp_path /tmp/e;
          log_format timed '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
            '"$http_referer" "$http_user_agent" rt=$request_time';
          access_log /var/log/nginx/access.log timed; {http}
          server {{ listen 80; server_name shop.example; root /srv/www;
            location /static/ {{}} location / {{ proxy_pass http://127.0.0.1:8000; }} {server} }} }}""")
    sh("mkdir -p /var/log/nginx")
    start("nginx", 80, env)


def rotate():
    write("/run/logrotate.conf", """/var/log/nginx/*.log {
        su root root
        rotate 9
        compress
        delaycompress
        create 644 www-data root
        sharedscripts
        postrotate
          kill -USR1 $(cat /run/nginx.pid); sleep 0.5
        endscript
    }\n""")
    sh("logrotate -f -s /run/logrotate.state /run/logrotate.conf")


@incident
def nginx_502():
    start_shop()
    start_nginx()
    crash = lambda: get("/export?rows=90000000", source="10.0.3.7")
    for _ in timeline(5000, {HOUR: rotate, TWO: crash, TWO + 600: start_shop, 3 * HOUR: rotate, 3.5 * HOUR: rotate}):
        visit()


@incident
def nginx_slow_request():
    start_shop(log="/tmp/app.log")
    start_nginx(env=ENV)
    for _ in timeline(4000, {TWO: lambda: sh("curl -s -o /dev/null --noproxy '*' 127.0.0.1/reports/yearly")}):
        visit()


@incident
def nginx_busy_client():
    start_shop(log="/tmp/app.log")
    start_nginx()
    for now in timeline(3500):
        visit()
        for _ in range(4 * (TWO < now < TWO + 1500)):
            get(f"/search?q={rng.randint(1, 9999)}", source="203.0.113.77", agent="python-requests/2.31.0")


@incident
def expired_certificate():
    sh("""faketime '2025-03-09 02:14:00' openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
        -subj /CN=pay.example -keyout /srv/pay.key -out /srv/pay.crt 2>/dev/null""")
    start_shop(log="/tmp/app.log")
    start_nginx(
        http="server { listen 10.0.0.9:443 ssl; ssl_certificate /srv/pay.crt; ssl_certificate_key /srv/pay.key;"
        " access_log off; return 200; }",
        server="location /pay { proxy_pass https://10.0.0.9; proxy_ssl_verify on; proxy_ssl_name pay.example;"
        " proxy_ssl_session_reuse off; proxy_ssl_trusted_certificate /srv/pay.crt; }",
    )
    for _ in timeline(5000):
        get("/pay") if rng.random() < 0.01 else visit()


@incident
def nginx_403_after_deploy():
    start_shop(log="/tmp/app.log")
    start_nginx()

    def deploy(release, umask):
        note("deploy.log", f"deploying release {release} with umask {umask}")
        sh(f"umask {umask}; cp /srv/www/static/app.js /srv/new.js; mv /srv/new.js /srv/www/static/app.js")
        note("deploy.log", f"release {release} is live")

    for _ in timeline(4500, {1800: lambda: deploy("r411", "022"), TWO: lambda: deploy("r412", "077")}):
        visit()


@incident
def nginx_upload_too_large():
    start_shop(log="/tmp/app.log")
    start_nginx()
    upload = lambda size: lambda: get("/upload", source="198.51.100.23", method="POST", body=b"x" * size)
    for _ in timeline(9000, {900: upload(5000), 1000: upload(3_400_000), 1100: upload(3_400_000)}):
        visit()


@incident
def haproxy_server_down():
    start_syslog()
    start_shop(log="/tmp/web.log")
    api = start_shop(8002, "/tmp/api.log")
    write("/run/haproxy.cfg", """global
  log /dev/log local0
  maxconn 200
defaults
  mode http
  log global
  option httplog
  timeout connect 5s
  timeout client 50s
  timeout server 50s
frontend www
  bind :80
  use_backend payments if { path_beg /payments }
  default_backend web
backend web
  server web1 127.0.0.1:8000
backend payments
  server pay1 127.0.0.1:8002 check inter 100ms
""")
    start("haproxy -db -f /run/haproxy.cfg", 80)
    events = {TWO: lambda: (api.kill(), time.sleep(2)), TWO + 420: lambda: (start_shop(8002, "/tmp/api.log"), time.sleep(2))}
    for _ in timeline(4000, events):
        visit(base="/payments" * (rng.random() < 0.2))


@incident
def squid_origin_down():
    start_shop(log="/tmp/web.log")
    mirror = start_shop(8002, "/tmp/mirror.log")
    sh("echo 127.0.0.1 www.example mirror.example >/run/hosts; install -d -o proxy /var/log/squid")
    write("/run/squid.conf", """http_port 127.0.0.1:3128
http_access allow all
hosts_file /run/hosts
dns_nameservers 127.0.0.1
cache deny all
pinger_enable off
pid_filename none
access_log stdio:/var/log/squid/access.log
""")
    start("squid -N -f /run/squid.conf", 3128)
    for _ in timeline(4500, {TWO: mirror.kill, TWO + 900: lambda: start_shop(8002, "/tmp/mirror.log")}):
        if rng.random() < 0.05:
            get(f"http://mirror.example:8002/debian/pool/{rng.randint(1, 500)}.deb", source="10.0.4.12", port=3128)
        else:
            visit(3128, "http://www.example:8000")


@incident
def apache_htaccess():
    modules = "".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n" for name in ["mpm_event", "authz_core"])
    write("/run/apache.conf", modules + """Listen 127.0.0.1:80
ServerName shop.example
User www-data
Group www-data
PidFile /run/apache.pid
DocumentRoot /srv/www
LogLevel info
ErrorLog /var/log/apache2/error.log
CustomLog /var/log/apache2/access.log "%h %l %u %t \\"%r\\" %>s %b \\"%{Referer}i\\" \\"%{User-Agent}i\\""
<Directory /srv/www>
  AllowOverride All
</Directory>
""")
    for name in ["cart", "search", "static/app.js", "blog/news.html", *(f"items/{item}" for item in range(700))]:
        write(f"/srv/www/{name}", "x" * rng.randint(200, 9000))
    sh("mkdir /var/log/apache2")
    start("apache2 -X -f /run/apache.conf", 80)
    for _ in timeline(4000, {TWO: lambda: write("/srv/www/blog/.htaccess", "RewriteEngine On\n")}):
        get("/blog/news.html") if rng.random() < 0.004 else visit()


@incident
def missing_column():
    start_shop()
    database = "python3 -c 'import sqlite3, sys; sqlite3.connect(\"/srv/shop/shop.db\").execute(sys.argv[1])'"
    sh(f"{database} 'create table orders (total, currency)'")

    def migrate():
        note("deploy.log", "applying migration 0042_rename_currency")
        sh(f"{database} 'alter table orders rename column currency to currency_code'")

    for _ in timeline(5000, {TWO: migrate}):
        get("/checkout", port=8000) if rng.random() < 0.01 else visit(8000)


@incident
def copytruncate_hole():
    write("/srv/shop/app.py", SHOP)
    write("/srv/shop/settings.json", '{"payment_url": "https://pay.example"}')
    write("/run/logrotate.conf", "/var/log/app.log {\n su root root\n rotate 0\n copytruncate\n}\n")
    # Without O_APPEND, it goes on writing where it was.
    start("/usr/bin/python3 -u /srv/shop/app.py 8000 >/var/log/app.log 2>&1", 8000)

    def at_night():
        sh("logrotate -f -s /run/logrotate.state /run/logrotate.conf")
        write("/srv/shop/settings.json", '{"payments_url": "https://pay.example"}')
        get("/pay", port=8000)

    for _ in timeline(6000, {TWO: at_night}):
        visit(8000)


@incident
def docker_file_leak():
    # The envelope of Docker's json-file driver, around a real program's output.
    write("/srv/envelope.py", """import datetime, json, sys
for line in sys.stdin:
    now = datetime.datetime.utcnow().strftime("%Y-%m-%dT%H:%M:%S.%f123Z")
    text = json.dumps({"log": line, "stream": "stderr", "time": now}, separators=(",", ":"))
    print(text.replace("<", "\\\\u003c").replace(">", "\\\\u003e"), flush=True)
""")
    write("/srv/shop/app.py", SHOP.replace("(256, 256)", "(40, 40)").replace("%(asctime)s ", ""))
    run = lambda: start("/usr/bin/python3 -u /srv/shop/app.py 8000 &> >(/usr/bin/python3 /srv/envelope.py >>/var/log/shop-json.log)", 8000)
    shop = run()
    for now in timeline(4000, {3 * HOUR: lambda: (shop.kill(), shop.wait(), run())}):
        get("/invoice", port=8000) if rng.random() < 0.02 and now < 3 * HOUR else visit(8000)


@incident
def port_in_use():
    start_syslog()
    shop = start_shop()

    def restart():
        shop.kill()
        shop.wait()
        sh("logger -t supervisor starting debug-proxy on port 8000 for user intern")
        proxy = start("socat TCP-LISTEN:8000,bind=127.0.0.1,reuseaddr /dev/null", 8000)
        for _ in range(3):
            sh("/usr/bin/python3 /srv/shop/app.py 8000 >>/var/log/shop/app.log 2>&1", check=False, env=ON_CLOCK)
            sh("logger -t supervisor shop exited with status 1, restarting")
        proxy.kill()
        proxy.wait()
        start_shop()

    for _ in timeline(4000, {TWO: restart}):
        visit(8000)
