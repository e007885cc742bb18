#!/usr/bin/env python3
"""Serves a folder on loopback as a Helm repository that needs a password, until standard input closes. Prints its port."""

import base64
import functools
import sys
import threading
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

FOLDER, CREDENTIALS = sys.argv[1:]


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.headers["Authorization"] == f"Basic {base64.b64encode(CREDENTIALS.encode()).decode()}":
            super().do_GET()
        else:
            self.send_error(HTTPStatus.UNAUTHORIZED)


server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=FOLDER))
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
