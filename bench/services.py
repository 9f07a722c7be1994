"""The servers that a measurement needs. Each listens on loopback and stops with its `with`."""

import json
import re
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import redis
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from workspace import ROOT, TIDINGS, BenchError, Word, measure

TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.002


def wait_until(what: str, done: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not done():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}")
        time.sleep(POLL_SECONDS)


@contextmanager
def background(log: Path, *command: Word) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        words = list(map(str, command))
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for_log(process: subprocess.Popen[bytes], log: Path, pattern: str) -> str:
    wait_until(pattern, lambda: process.poll() is not None or re.search(pattern, log.read_text()))
    if not (found := re.search(pattern, log.read_text())):
        raise BenchError(f"{process.args!r} ended early:\n{log.read_text()}")
    return found[0]


@dataclass
class Redis:
    url: str
    client: "redis.Redis"

    def is_caught_up(self) -> bool:
        return bool(self.client.hget("tidings:status", "caught_up") == b"1")

    def totals(self, watches: Iterable[str], hour: str) -> list[int]:
        pipeline = self.client.pipeline(transaction=False)
        for watch in watches:
            pipeline.hget(f"tidings:hourly:{watch}", hour)
        return [json.loads(row)["total"] if row else 0 for row in pipeline.execute()]


@contextmanager
def redis_server(scratch: Path) -> Iterator[Redis]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    log = scratch / "redis.log"
    options: list[Word] = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", scratch]
    with background(log, "redis-server", *options) as process:
        wait_for_log(process, log, "Ready to accept")
        yield Redis(f"redis://127.0.0.1:{port}", redis.Redis("127.0.0.1", port))


class Kafka:
    def __init__(self, address: str) -> None:
        self.address = address
        self.topics = 0
        self.admin = AdminClient({"bootstrap.servers": address})
        self.producer = Producer({"bootstrap.servers": address, "log_level": 2})

    def new_topic(self, partitions: int) -> str:
        self.topics += 1
        name = f"bench-{self.topics}"
        self.admin.create_topics([NewTopic(name, partitions)])[name].result()
        wait_until(name, lambda: self.producer.list_topics(name).topics[name].partitions)
        return name

    def fill(self, topic: str, messages: Iterable[bytes]) -> None:
        for message in messages:
            while True:
                with suppress(BufferError):
                    self.producer.produce(topic, message)
                    break
                self.producer.poll(POLL_SECONDS)
        if self.producer.flush(TIMEOUT_SECONDS):
            raise BenchError("Kafka did not take every message")


@contextmanager
def kafka_broker(scratch: Path) -> Iterator[Kafka]:
    script: list[Word] = ["env", f"KAFKA_DIRECTORY={scratch / 'kafka'}", ROOT / "tests" / "kafka"]
    try:
        kafka = Kafka(measure(*script, "start").output.split()[-1])
        yield kafka
        del kafka.producer, kafka.admin  # or they would complain of the broker's end
    finally:
        measure(*script, "stop")


@dataclass
class Monitor:
    url: str
    data: Path
    process: subprocess.Popen[bytes]

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)

    def get(self, command: str, parameters: dict[str, str]) -> bytes:
        address = f"{self.url}/api/{command}?{urllib.parse.urlencode(parameters)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(address, timeout=TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())


@contextmanager
def monitor(data: Path, *options: Word, core: int | None = None) -> Iterator[Monitor]:
    log = data.with_suffix(f".{time.monotonic_ns()}.log")
    pinning: list[Word] = [] if core is None else ["taskset", "--cpu-list", core]
    command = (TIDINGS, "run", "--data", data, "--listen", "127.0.0.1:0", *options)
    with background(log, *pinning, *command) as process:
        yield Monitor(wait_for_log(process, log, r"http://127\.0\.0\.1:\d+(?=\D)"), data, process)
