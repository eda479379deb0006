// Incidents whose logs are in logs/NAME, as record/record.py left them.
//
// - `typed`: what a person would type in /var/log. `reads`: the files that it names.
// - `facts`: what the model must be sent, or it cannot know. Each fits the raw lines as well as a digest of them.
// - `cause`: what the start of a right answer says.

/** Either counted at three figures or more, or there to be counted. */
const often = (value) => new RegExp(`${value} ×\\d[\\d,]{2}|(?:${value}[^]*?){40}`);

const logs = (name, reads, words, facts, cause) => ({
  name,
  reads,
  typed: `analyze-logs ${reads} ${words}`.trim(),
  facts,
  cause,
});
const piped = (name, reads, words, facts, cause) => ({
  name,
  reads,
  typed: `cat ${reads} | explain ${words}`,
  facts,
  cause,
});

export const INCIDENTS = [
  logs("nginx-502", "nginx/*.log* shop", "why the 502s last night", [
    /connect\(\) failed \(111: Connection refused\)/,
    /MemoryError/,
    /rows=90000000/,
    /02:14:\d\d/,
  ], [/memory/i, /export/i]),
  logs("nginx-slow-request", "nginx/access.log", "a customer says a page hung, which", [
    /\/reports\/yearly.*rt=31\.\d+/,
  ], [/reports\/yearly/]),
  logs("nginx-busy-client", "nginx/access.log", "what caused the load after two", [
    often("203.0.113.77"),
    /python-requests/,
    /02:1[45]/,
  ], [/203\.0\.113\.77/]),
  logs("expired-certificate", "nginx", "payments fail", [
    /certificate has expired/,
    /https:\/\/10\.0\.0\.9/,
    /02:1[4-9]:\d\d.*expired|expired[^]{0,600}02:1[4-9]|02:1[4-9]:\d\d to .*\n.*expired/,
  ], [/cert/i, /expir/i]),
  logs("nginx-403-after-deploy", "deploy.log nginx/*.log", "the site has lost its scripts", [
    /app\.js" failed \(13: Permission denied\)/,
    /r412 with umask 077/,
  ], [/permission|readable|unreadable/i, /r412|umask/i]),
  logs("nginx-upload-too-large", "nginx/error.log nginx/access.log", "one customer cannot upload", [
    /client intended to send too large body: 3400000/,
  ], [/client_max_body_size|too large|body size/i]),
  logs("haproxy-server-down", "haproxy.log", "were there errors, and why", [
    /Server payments\/pay1 is DOWN.*Connection refused/,
    /<NOSRV>.* 503 /,
    /pay1 is UP/,
  ], [/pay1/, /down|refus/i]),
  logs("squid-origin-down", "squid/access.log", "apt failed on some machine tonight", [
    /\/503 .*mirror\.example|\/503 [^]{0,900}mirror\.example/,
    /10\.0\.4\.12/,
  ], [/mirror\.example/, /503|unreachable|down|unavailable/i]),
  logs("apache-htaccess", "apache2", "the blog is broken", [
    /blog\/\.htaccess: Invalid command 'RewriteEngine'/,
  ], [/htaccess/, /rewrite/i]),
  logs("missing-column", "deploy.log shop/app.log", "checkout fails", [
    /table orders has no column named currency/,
    /0042_rename_currency/,
  ], [/currency/, /migration|0042/i]),
  logs("copytruncate-hole", "app.log", "a payment failed at night", [
    /request \/pay failed/,
    /KeyError: 'payment_url'/,
  ], [/payment_url/]),
  logs("docker-file-leak", "shop-json.log", "why did the container need a restart", [
    /Too many open files/,
    /invoices\.append\(open/,
  ], [/open files|file descriptor|file handle/i, /invoice/i]),
  logs("port-in-use", "syslog shop/app.log", "why did the shop not come back at once", [
    /Address already in use/,
    /debug-proxy on port 8000/,
  ], [/in use|port 8000/i, /debug-proxy/]),
  logs("postgres-deadlock", "postgresql/*.log", "a transaction was lost", [
    /deadlock detected/,
    /count \+ 50 WHERE id = 1/,
    /count - 1 WHERE id = 2\b/,
  ], [/deadlock/i, /stock/]),
  logs("postgres-slow-query", "postgresql/*.log", "what is the slowest query", [
    /duration: \d{4,}\.\d+ ms.*SELECT o\.customer.*\s+FROM orders o .*\s+WHERE o\.customer = 4711/,
  ], [/4711/]),
  logs("postgres-connections", "postgresql/*.log", "the shop could not connect for a while", [
    /too many clients already/,
    /metrics-exporter/,
  ], [/too many|max_connections|connection (?:limit|slots)/i, /metrics-exporter/]),
  logs("full-disk", "backup.log postgresql/*.log", "orders were lost tonight", [
    /could not extend file.*No space left on device/,
    /writing \/srv\/data\/nightly\.tar/,
  ], [/space|full/i, /backup|nightly\.tar/i]),
  logs("mariadb-slow-query", "mysql/slow.log", "", [
    /Query_time: [1-9]\d*\.\d+[^]{0,300}JOIN orders b ON lower\(a\.email\)/,
  ], [/join/i, /email/]),
  logs("redis-cannot-save", "redis/redis-server.log", "did the snapshots work", [
    /Failed opening the temp RDB file.*\/srv\/redis.*Permission denied/,
  ], [/permission/i, /\/srv\/redis|RDB/i]),
  logs("sshd-failing-client", "auth.log", "where do the failed logins come from", [
    often("10.0.9.41"),
    /Failed publickey for deploy/,
  ], [/10\.0\.9\.41/]),
  logs("sshd-strange-login", "auth.log", "did anyone log in who should not have", [
    /Accepted publickey for deploy from 203\.0\.113\.200/,
  ], [/203\.0\.113\.200/]),
  logs("sshd-key-permissions", "auth.log", "--grep backup2 why can it no longer log in", [
    /bad ownership or modes for directory \/home\/backup2\/\.ssh/,
  ], [/\.ssh/, /mode|permission|ownership/i]),
  logs("cron-job-stopped", "syslog auth.log", "there is no database backup from this morning", [
    /INSECURE MODE.*\/etc\/cron\.d\/backup-db/,
    /\/srv\/bin\/backup-db/,
  ], [/backup-db/, /mode|permission|writable/i]),
  logs("java-cause", "orders.log", "order 1700 is missing", [
    /order 1700 failed/,
    /NoSuchFileException: \/etc\/shop\/tax-rates\.csv/,
  ], [/tax-rates\.csv/]),
  piped("build-error", "build.txt", "why did the build fail", [
    /openssl\/quic_api\.h: No such file/,
  ], [/quic_api\.h/]),
  piped("rsync-progress", "rsync.txt", "which files were not copied", [
    /img_1142\.jpg.*Permission denied/,
  ], [/img_1142\.jpg/, /permission/i]),
  {
    ...logs("nginx-502", "nginx shop", "--since '2025-03-10 02:10' --until 02:16 what happened", [
      /MemoryError/,
      /rows=90000000/,
      /Connection refused/,
    ], [/memory/i, /export/i]),
    name: "nginx-502-window",
    recording: "nginx-502",
  },
];
