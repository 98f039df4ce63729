"""A real webhook on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "marked-token"


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://hook:{TOKEN}@127.0.0.1:{self.server_port}/{TOKEN}"
        self.received = []
        self.takes = lambda alert: True

    @property
    def titles(self):
        return [alert["title"] for alert in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if taken := self.server.takes(alert):
            self.server.received.append(alert)
        self.send_response(200 if taken else 503)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def listening():
    with Webhook() as webhook:
        threading.Thread(target=webhook.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield webhook
        finally:
            webhook.shutdown()
