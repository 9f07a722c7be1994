"""Feeds, and a server on loopback that serves them well or badly."""

import ssl
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit

import pytest

from harness import wait_for

DATE = "Sun, 01 Oct 2023 09:10:53 GMT"


def item(title, date=DATE, more=""):
    link = f"http://wire.example/{quote(title)}"
    dated = f"<pubDate>{date}</pubDate>" if date else ""
    return f"<item><title>{title}</title><link>{link}</link>{dated}{more}</item>\n"


def rss(*items, title="Wire"):
    return f"<rss version='2.0'><channel><title>{title}</title>\n{''.join(items)}</channel></rss>\n"


@dataclass
class Request:
    target: str
    headers: Message
    time: float


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.requests[path].append(Request(self.path, self.headers, time.monotonic()))
        route = self.server.routes.get(path, answer("", 404))
        (route if callable(route) else answer(route))(self)

    def log_message(self, *_):
        pass


def answer(body, status=200, **headers):
    """A route that gives this reply. An underscore in a header's name stands for a hyphen."""
    content = body.encode() if isinstance(body, str) else body

    def route(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(content)

    return route


def hang(handler):
    """A route that says nothing until the client gives up."""
    handler.rfile.read(1)
    handler.close_connection = True


class FeedServer(ThreadingHTTPServer):
    """`routes` has a body or a route for each path, and `requests` what each path was asked."""

    request_queue_size = 128

    def __init__(self, tls_files=None):
        """It speaks HTTPS if it is given the files of a certificate and its key."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.scheme = "https" if tls_files else "http"
        if tls_files:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls_files)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requests = defaultdict(list)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, path, route):
        """Returns its URL."""
        self.routes[path] = route
        return f"{self.scheme}://{self.host}{path}"

    def wait_for_poll(self, path):
        """Returns once the present reply has been read, which a further request shows."""
        enough = len(self.requests[path]) + 2
        wait_for(lambda: len(self.requests[path]) >= enough)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.fixture(name="site")
def site_fixture():
    with FeedServer() as server:
        yield server
