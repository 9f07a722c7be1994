"""A proxy between the browser and a monitor, which can delay, drop or fail requests."""

import contextlib
import http.client
import json
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FORWARDED = ("Content-Type", "Authorization", "X-Requested-With")


class Fault:
    """What happens to the requests that match. `count` is how many have."""

    def __init__(self, kind, command, parameters):
        self.kind, self.command, self.parameters = kind, command, parameters
        self.count = 0
        self.ended = threading.Event()

    def matches(self, path, form):
        return (
            not self.ended.is_set()
            and path.startswith(f"/api/{self.command}")
            and all(value in form.get(name, ()) for name, value in self.parameters.items())
        )


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("transfer-encoding", "content-length", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def forward(self, body):
        headers = {name: self.headers[name] for name in FORWARDED if name in self.headers}
        with contextlib.closing(http.client.HTTPConnection(self.server.monitor)) as connection:
            connection.request(self.command, self.path, body, headers)
            answer = connection.getresponse()
            self.reply(answer.status, answer.getheaders(), answer.read())

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        form = urllib.parse.parse_qs(body.decode())
        fault = next((each for each in self.server.faults if each.matches(self.path, form)), None)
        if fault:
            fault.count += 1
            if fault.kind == "drop":
                return
            if fault.kind == "fail":
                self.reply(500, [], json.dumps({"error": "it broke"}).encode())
                return
            fault.ended.wait()
        self.forward(body)

    def do_GET(self):
        # The browser abandons the requests whose answers it no longer wants.
        with contextlib.suppress(ConnectionError):
            self.relay()

    do_POST = do_GET


class Relay(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, monitor_url):
        super().__init__(("127.0.0.1", 0), Handler)
        self.monitor = urllib.parse.urlsplit(monitor_url).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @contextlib.contextmanager
    def fault(self, kind, command="", **parameters):
        """Within the block, requests for the command with these parameters meet the fault.

        "delay" holds them until the block ends, "drop" hangs up, and "fail" answers 500.
        """
        fault = Fault(kind, command, parameters)
        self.faults.append(fault)
        try:
            yield fault
        finally:
            fault.ended.set()

    def close(self):
        self.shutdown()
        self.server_close()
