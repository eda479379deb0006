"""The application behind the web servers. It fails now and then in ways that do not matter."""
import json
import logging
import os
import random
import resource
import select
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
log = logging.getLogger("shop")
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
random.seed(2)
invoices = []


def setting(name):
    with open("/srv/shop/settings.json") as file:
        return json.load(file)[name]


def checkout():
    with sqlite3.connect("/srv/shop/shop.db") as database:
        database.execute("insert into orders (total, currency) values (?, ?)", (random.randint(5, 99), "EUR"))


def export(rows):
    return bytearray(rows * 512)


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        try:
            status = self.serve(path, query)
        except (KeyError, ValueError, OSError, sqlite3.Error):
            log.exception("request %s failed", path)
            status = 500
        except MemoryError:
            log.critical("worker %d gives up", os.getpid(), exc_info=True)
            os._exit(1)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"x" * random.randint(200, 9000))

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def serve(self, path, query):
        if path == "/recommend" and random.random() < 0.5:
            log.error("recommendation service timed out after %d ms, using defaults", random.randint(200, 260))
        elif path == "/coupon":
            int(random.choice(["10", "20", "SPRING"]))
        elif path == "/export":
            log.info("exporting %s", query)
            export(int(query.split("=")[1]))
        elif path == "/checkout":
            checkout()
        elif path == "/pay":
            setting("payment_url")
        elif path == "/invoice":
            invoices.append(open("/srv/shop/app.py"))
        elif path == "/reports/yearly":
            select.select([], [], [], 31)
        return 404 if "old-" in path else 200

    def log_message(self, format, *args):
        log.info(format, *args)


server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Shop)
log.info("listening on port %s", sys.argv[1])
server.serve_forever()
