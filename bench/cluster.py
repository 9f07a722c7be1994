"""A cluster on one machine: a backlog and a heavy query on one node and on two, and a failover."""

import json
import os
import time
import urllib.error
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import corpora
from corpora import Corpus
from report import Report, duration, figure
from services import Kafka, Monitor, kafka_broker, monitor, wait_until
from workspace import TIDINGS, BenchError, Word, emptied, measure

PARTITIONS = 4
SHARDS = 8
OUTLASTS_FREEZING = "session.timeout.ms=290000"
# Asking more often would take time from the nodes.
LOOK_SECONDS = 0.05
# Common words, so that the text of nearly every story is read.
HEAVY_QUERY = {"q": "(t* OR s*) NEAR/3 (a* OR o*) NEAR/3 (i* OR c*)", "by": "1d"}
HEAVY_RUNS = 5
BACKLOG_RUNS = 3
READERS = {  # how many processes, and whether they are a cluster
    "A plain monitor": (1, False),
    "A cluster of one": (1, True),
    "A cluster of two": (2, True),
}
ONE_NODE_TARGET = 0.7
TWO_NODES_TARGET = 1.6


def count(node: Monitor) -> int | None:
    """None while a shard does not answer."""
    try:
        return int(json.loads(node.get("count", {"q": "*"}))[0]["total"])
    except urllib.error.HTTPError:
        return None


def health(node: Monitor, field: str) -> object:
    time.sleep(LOOK_SECONDS)
    return json.loads(node.get("health", {}))[0][field]


def share(node: Monitor) -> int:
    """How many partitions it reads, of the source topic and of the shards."""
    partitions = health(node, "partitions")
    assert isinstance(partitions, list)
    return len(partitions)


@contextmanager
def nodes(data: Path, number: int, *options: Word) -> Iterator[list[Monitor]]:
    """Each on a core of its own while there are enough."""
    cores = sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        yield [
            stack.enter_context(monitor(data, *options, core=cores[index % len(cores)]))
            for index in range(number)
        ]


def backlog(kafka: Kafka, data: Path, corpus: Corpus, number: int, clustered: bool) -> float:
    """The nodes are frozen while the topic fills, so that joining is not part of the time."""
    topic = kafka.new_topic(PARTITIONS)
    options: list[Word] = ["--brokers", kafka.address, "--topic", topic]
    if clustered:
        options += ["--cluster", "--shards", SHARDS, "-X", OUTLASTS_FREEZING]
    with nodes(emptied(data), number, *options) as running:
        settle(running, PARTITIONS + SHARDS * clustered)
        with ExitStack() as frozen:
            for node in running:
                frozen.enter_context(node.frozen())
            kafka.fill(topic, corpus.lines)
        started = time.monotonic()
        wait_until("the backlog", lambda: health(running[0], "stories") == len(corpus.lines))
        return time.monotonic() - started


def best_backlogs(kafka: Kafka, data: Path, corpus: Corpus) -> dict[str, float]:
    """The readers take turns, since the broker gets faster as it warms up."""
    runs = [
        {name: backlog(kafka, data, corpus, *reader) for name, reader in READERS.items()}
        for _ in range(BACKLOG_RUNS)
    ]
    return {name: min(run[name] for run in runs) for name in READERS}


def settle(running: list[Monitor], partitions: int) -> None:
    even = partitions // len(running)
    wait_until("even shares", lambda: all(share(node) == even for node in running))
    wait_until("readiness", lambda: all(health(node, "ready") for node in running))


def failover(kafka: Kafka, data: Path, corpus: Corpus) -> float:
    """From a kill, with default settings and the corpus not yet flushed, to a whole answer."""
    topic = kafka.new_topic(PARTITIONS)
    options = ["--brokers", kafka.address, "--topic", topic, "--cluster"]
    with nodes(emptied(data), 2, *options) as (survivor, victim):
        settle([survivor, victim], PARTITIONS + SHARDS)
        kafka.fill(topic, corpus.lines)
        wait_until("every story", lambda: health(survivor, "stories") == len(corpus.lines))
        victim.process.kill()
        victim.process.wait()
        started = time.monotonic()
        wait_until("an answer", lambda: count(survivor) is not None)
        seconds = time.monotonic() - started
        if count(survivor) != len(corpus.lines):
            raise BenchError("the count changed in a failover")
        return seconds


def heavy_query(kafka: Kafka, data: Path, corpus: Corpus) -> list[float]:
    """The best time on one node and then on two, over the same files."""
    options = ["--brokers", kafka.address, "--topic", kafka.new_topic(PARTITIONS), "--cluster"]
    times, answers = [], set()
    emptied(data)
    for number in 1, 2:
        with nodes(data, number, *options) as running:
            settle(running, PARTITIONS + SHARDS)
            if number == 1:
                measure(TIDINGS, "replay", corpus.path, "--data", data)
                measure(TIDINGS, "compact", "--data", data)
            runs = []
            for _ in range(HEAVY_RUNS):
                started = time.monotonic()
                answers.add(running[0].get("ratio", HEAVY_QUERY))
                runs.append(time.monotonic() - started)
            times.append(min(runs))
    if len(answers) > 1:
        raise BenchError("two nodes answered otherwise than one")
    return times


def scale_out(report: Report, scratch: Path, corpus: Corpus) -> None:
    large = corpora.tenfold(corpus)
    data = scratch / "data"
    with kafka_broker(scratch) as kafka:
        times = best_backlogs(kafka, data, large)
        alone, shared = heavy_query(kafka, data, large)
        recovery = failover(kafka, data, corpus)
    rows = (
        [name, duration(seconds), figure(len(large.lines) / seconds)]
        for name, seconds in times.items()
    )
    title = f"A backlog of {large.name}, each node pinned to a core, beside the broker"
    report.table(title, ["Reader", "Time", "Stories/s"], rows)
    rate = times["A plain monitor"] / times["A cluster of one"]
    label = "A cluster of one, against a plain monitor"
    report.at_least(label, large.name, rate, ONE_NODE_TARGET, "×")
    report.say(f"A heavy query took {duration(alone)} on one node and {duration(shared)} on two.")
    label = "One heavy query on two nodes, against one"
    report.at_least(label, large.name, alone / shared, TWO_NODES_TARGET, "×")
    report.say(f"After one of two nodes was killed, the other answered in {duration(recovery)}.")
