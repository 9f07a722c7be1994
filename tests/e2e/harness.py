"""The program under test and a private Redis, as the end-to-end tests drive them."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import redis

from sanitizers import Reports, is_sanitized

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 60  # seconds; only a failing test waits this long
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGTRAP, signal.SIGILL)


def skip(reason):
    """Skips a test, except in CI, where everything must run."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"cannot be skipped in CI: {reason}")
    pytest.skip(reason)


def free_port():
    """A port that stays free while a server starts or restarts.

    It lies below the ports that the kernel hands out by itself, and above those of tests/kafka.
    An abstract socket, which lasts as long as this process, keeps other test processes from it.
    """
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0tidings-test-port-{port}")
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            reservation.close()
            continue
        reservation.detach()
        return port


def wait_for(probe, expected=..., timeout=TIMEOUT):
    """Calls `probe` until it returns `expected` (by default, anything true), and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while True:
        value = probe()
        if bool(value) if expected is ... else value == expected:
            return value
        if time.monotonic() > deadline:
            assert expected is not ..., f"still {value!r} after {timeout} s"
            assert value == expected
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)


def story(title, when="2023-10-01 09:10:53", **fields):
    """A record with the reference names. Its identity follows from its title, unless overridden."""
    url = "http://example.com/" + urllib.parse.quote(title, errors="replace")
    return {"createTime": when, "mediaSource": "Wire", "newsUrl": url, "title": title, **fields}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


class Monitor:
    """A `tidings run` or `tidings demo` in the background. Both its outputs go to `log`."""

    def __init__(self, command, environment, log_path, **options):
        self.log_path = log_path
        self.url = None
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **options,
            )

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        """Returns the match of a regular expression, once the log has one."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            ended = self.process.poll() is not None
            if match := re.search(pattern, self.log):
                return match
            assert not ended and time.monotonic() < deadline, f"no {pattern!r} in:\n{self.log}"
            time.sleep(0.01)

    def wait_until_serving(self):
        self.url = self.wait_for_log(r"[Dd]ashboard\b.*?(http://\S+:\d+)").group(1)
        return self

    def fetch(self, path, **parameters):
        """The text of a successful GET."""
        query = "?" + urllib.parse.urlencode(parameters, doseq=True) if parameters else ""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + path + query, timeout=TIMEOUT) as reply:
            return reply.read().decode()

    def get(self, path, **parameters):
        """The JSON of a successful GET."""
        return json.loads(self.fetch(path, **parameters))

    def wait(self, status=0):
        assert self.process.wait(TIMEOUT) == status, self.log

    def stop(self, status=0):
        self.process.send_signal(signal.SIGTERM)
        self.wait(status)

    def freeze(self):
        """Returns once every thread has stopped. Some run on for a moment after the signal."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Tidings:
    """The command line, with TIDINGS_DATA set to `data`, which does not exist at first."""

    def __init__(self, binary, directory):
        self.binary = binary
        self.directory = directory
        self.data = directory / "data"
        self.monitors = []
        self.sanitized = is_sanitized(binary)
        self.reports = Reports()

    def environment(self, extra=None):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TIDINGS_")}
        ours = {"TIDINGS_DATA": str(self.data), **self.reports.environment()}
        return {**inherited, **ours, **(extra or {})}

    def command(self, arguments):
        return [str(each) for each in (self.binary, *arguments)]

    def run(self, *arguments, input="", status=0, env=None):
        """Runs a command to its end and checks its status, unless that is None.

        The outputs are bytes if `input` is, else text.
        """
        done = subprocess.run(
            self.command(arguments),
            input=input,
            encoding=None if isinstance(input, bytes) else "utf-8",
            env=self.environment(env),
            cwd=self.directory,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
        return done

    def rows(self, *arguments, **options):
        """The objects that a command prints with --format json."""
        output = self.run(*arguments, "--format", "json", **options).stdout
        lines = output.split(b"\n" if isinstance(output, bytes) else "\n")
        return [json.loads(line) for line in lines if line]

    def count(self, query="*", *arguments):
        """The hits of a query."""
        return self.rows("count", query, *arguments)[0]["hits"]

    def replay(self, records, *arguments, status=0):
        """Backfills records through standard input, and returns the summary."""
        return self.rows("replay", "-", *arguments, input=json_lines(records), status=status)[0]

    def rejects(self):
        """The lines of DATA/rejected/, parsed."""
        files = sorted((self.data / "rejected").glob("*.jsonl"))
        return [json.loads(line) for path in files for line in path.read_bytes().splitlines()]

    def spawn(self, *arguments, env=None, **options):
        """Starts any command in the background. `options` go to subprocess.Popen."""
        log_path = self.directory / f"monitor-{len(self.monitors)}.log"
        options.setdefault("cwd", self.directory)
        monitor = Monitor(self.command(arguments), self.environment(env), log_path, **options)
        self.monitors.append(monitor)
        return monitor

    def start(self, *arguments, **options):
        """Starts `tidings run` on a free port, and waits until it serves."""
        listen = () if "--listen" in arguments else ("--listen", "127.0.0.1:0")
        return self.spawn("run", *listen, *arguments, **options).wait_until_serving()

    def end_monitors(self):
        """Under a sanitizer they are stopped rather than killed, so that it looks for leaks."""
        try:
            if self.sanitized:
                for monitor in self.monitors:
                    # A frozen monitor is woken first. A later SIGCONT could cancel the SIGSTOP with
                    # which the leak check halts the process, and the check would wait for ever.
                    monitor.thaw()
                    monitor.process.terminate()
                for monitor in self.monitors:
                    monitor.process.wait(TIMEOUT)
        finally:
            for monitor in self.monitors:
                monitor.kill()

    def close(self):
        """Ends what still runs, and fails if anything crashed or a sanitizer reported a fault."""
        try:
            self.end_monitors()
        finally:
            if reports := self.reports.take():
                pytest.fail(reports, pytrace=False)
        for monitor in self.monitors:
            assert -monitor.process.returncode not in CRASHES, monitor.log


class RedisServer:
    """A redis-server that keeps nothing on disk, so a restart empties it."""

    def __init__(self, directory, *options, password=None):
        self.program = os.environ.get("REDIS_SERVER", "redis-server")
        if not shutil.which(self.program):
            skip(f"{self.program} is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.options = ["--dir", directory, *options]
        if password:
            self.options += ["--requirepass", password]
        self.client = redis.Redis("127.0.0.1", self.port, password=password, decode_responses=True)
        self.process = None

    def answers(self):
        assert self.process.poll() is None, "redis-server ended"
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def start(self):
        private = ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        command = [str(each) for each in (self.program, *private, *self.options)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(self.answers)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.client.connection_pool.disconnect()

    def hourly(self, watch, prefix="tidings"):
        """A watch's rows as {hour: (hits, total)}."""
        rows = self.client.hgetall(f"{prefix}:hourly:{watch}")
        parsed = {hour: json.loads(row) for hour, row in rows.items()}
        return {hour: (row["hits"], row["total"]) for hour, row in parsed.items()}
