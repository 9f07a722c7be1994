"""From Kafka to Redis, with a real broker and a real Redis on the same cores as Tidings."""

import itertools
import json
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import corpora
from corpora import HOUR_SECONDS, TIME, URL, Corpus
from queries import Query, Sampler
from report import Report, duration, figure
from services import (
    POLL_SECONDS,
    Kafka,
    Monitor,
    Redis,
    background,
    kafka_broker,
    monitor,
    redis_server,
    wait_for_log,
    wait_until,
)
from workspace import (
    DRIVERS,
    MEGABYTE,
    TIDINGS,
    BenchError,
    Measured,
    Word,
    best_of,
    emptied,
    measure,
    replay,
)

FEW_WATCHES = 100
MANY_WATCHES = 10_000
BACKLOG_PARTITIONS = 4
HEALTH_SECONDS = 0.02
LIVE_RATE = 10_000
LIVE_SECONDS = 6

RATE_TARGET = 0.8
LATENCY_TARGET_MILLISECONDS = 25
WATCHED_RATE_TARGET = 0.5
WATCHED_LAG_TARGET_SECONDS = 2


class Watches:
    """Every watch's rows carry the hour's total, so a few of them show how far Redis has come."""

    def __init__(self, scratch: Path, queries: list[Query]) -> None:
        names = [f"w{number:05}" for number in range(len(queries))]
        self.count = len(names)
        self.probes = names[:: len(names) // 4] + names[-1:]
        self.path = scratch / f"watches-{self.count}.txt"
        self.path.write_text("".join(map("{}={.text}\n".format, names, queries)))

    def new_directory(self, data: Path, redis: Redis) -> Path:
        redis.client.flushall()
        measure(TIDINGS, "watch", "import", self.path, "--data", emptied(data))
        return data

    def published(self, redis: Redis, hour_start: int) -> int:
        hour = corpora.time_text(hour_start).replace(" ", "T") + "Z"
        return min(redis.totals(self.probes, hour))

    def cover(self, redis: Redis, corpus: Corpus) -> bool:
        """Whether the corpus's last hour is whole in Redis."""
        last = corpora.MONTH_HOURS - 1
        published = self.published(redis, corpora.MONTH_START + last * HOUR_SECONDS)
        return published == len(corpus.lines_of_bucket(last))


class LiveFeed:
    """Stories of the present moment at a steady rate, to one partition so that they keep order."""

    def __init__(self, kafka: Kafka, corpus: Corpus) -> None:
        self.kafka = kafka
        self.topic = kafka.new_topic(1)
        now = int(time.time())
        self.hour = now - now % HOUR_SECONDS
        lines = itertools.islice(itertools.cycle(corpus.lines), LIVE_RATE * LIVE_SECONDS)
        self.messages = [
            corpora.encode(json.loads(line) | {TIME: corpora.time_text(now), URL: f"live:{number}"})
            for number, line in enumerate(lines)
        ]
        self.sent: list[float] = []

    def send(self, between: Callable[[], None] = lambda: None) -> None:
        started = time.monotonic()
        while len(self.sent) < len(self.messages):
            due = int((time.monotonic() - started) * LIVE_RATE)
            for message in self.messages[len(self.sent) : due]:
                self.sent.append(time.monotonic())
                self.kafka.producer.produce(self.topic, message)
            self.kafka.producer.poll(0)
            between()
            time.sleep(POLL_SECONDS)

    def delays(self, seen: list[float]) -> list[float]:
        """Without the first second, in which connections are still being made."""
        return [end - start for start, end in zip(self.sent, seen, strict=True)][LIVE_RATE:]


def bare_delays(scratch: Path, feed: LiveFeed) -> list[float]:
    log = scratch / "bare.log"
    arguments = (feed.kafka.address, feed.topic, 1, len(feed.messages), "--arrivals")
    with background(log, DRIVERS / "bare_consumer", *arguments) as process:
        wait_for_log(process, log, "ready\n")
        feed.send()
        if process.wait():
            raise BenchError(log.read_text())
    arrivals = log.read_text().split("ready\n")[1].split()
    return feed.delays([int(microseconds) / 1e6 for microseconds in arrivals])


def source(kafka: Kafka, topic: str, redis: Redis) -> list[Word]:
    return ["--brokers", kafka.address, "--topic", topic, "--redis", redis.url]


def redis_delays(scratch: Path, feed: LiveFeed, redis: Redis, watches: Watches) -> list[float]:
    seen: list[float] = []

    def look() -> None:
        published = watches.published(redis, feed.hour)
        seen.extend([time.monotonic()] * (published - len(seen)))

    def all_seen() -> bool:
        look()
        return len(seen) >= len(feed.messages)

    data = watches.new_directory(scratch / "live", redis)
    with monitor(data, *source(feed.kafka, feed.topic, redis)):
        wait_until("Tidings' status in Redis", lambda: redis.client.exists("tidings:status"))
        feed.send(look)
        wait_until("every live story in Redis", all_seen)
    return feed.delays(seen)


def percentile(values: list[float], percent: int) -> float:
    return statistics.quantiles(values, n=100)[percent - 1]


def report_delays(report: Report, delays: dict[str, list[float]]) -> None:
    rows = (
        [name, *map(duration, (percentile(values, 50), percentile(values, 99), max(values)))]
        for name, values in delays.items()
    )
    title = f"From produce, at {LIVE_RATE:,} stories a second"
    report.table(title, ["Until", "Median", "p99", "Greatest"], rows)


def report_rates(report: Report, corpus: Corpus, runs: dict[str, Measured]) -> None:
    sizes = (corpus.size / MEGABYTE, len(corpus.lines))
    rows = (
        [name, duration(run.seconds), *(figure(size / run.seconds) for size in sizes)]
        for name, run in runs.items()
    )
    report.table(f"A backlog of {corpus.name}", ["Reader", "Time", "MB/s", "Stories/s"], rows)


def kafka_to_redis(report: Report, scratch: Path, corpus: Corpus, seed: int) -> None:
    watches = Watches(scratch, Sampler(corpus, seed).watches(FEW_WATCHES))
    large = corpora.tenfold(corpus)
    with kafka_broker(scratch) as kafka, redis_server(scratch) as redis:
        topic = kafka.new_topic(BACKLOG_PARTITIONS)
        kafka.fill(topic, large.lines)

        def unwatched(*command: Word) -> Measured:
            redis.client.flushall()
            return measure(TIDINGS, *command, "--data", emptied(scratch / "data"))

        def watched(*command: Word) -> Measured:
            data = watches.new_directory(scratch / "data", redis)
            run = measure(TIDINGS, *command, "--data", data)
            if not watches.cover(redis, large):
                raise BenchError(f"Redis lacks stories after `{command[0]}`")
            return run

        consume = ["run", "--until-end", "--listen", "127.0.0.1:0", *source(kafka, topic, redis)]
        backlog = (kafka.address, topic, BACKLOG_PARTITIONS, len(large.lines))
        bare = best_of(lambda: measure(DRIVERS / "bare_consumer", *backlog))
        from_file = replay(scratch / "data", large.path)
        ours = best_of(lambda: watched(*consume))
        label = f"{watches.count} watches, to Redis"
        runs = {
            "A bare consumer": bare,
            "`replay`, from a file": from_file,
            "`run`, no watches": best_of(lambda: unwatched(*consume)),
            f"`replay`, {label}": best_of(
                lambda: watched("replay", large.path, "--redis", redis.url)
            ),
            f"`run`, {label}": ours,
        }
        report_rates(report, large, runs)
        share = max(bare.seconds, from_file.seconds) / ours.seconds
        name = "Kafka to Redis, against replay or a bare consumer"
        report.at_least(name, large.name, share, RATE_TARGET, "×")

        floor = bare_delays(scratch, LiveFeed(kafka, corpus))
        delays = redis_delays(scratch, LiveFeed(kafka, corpus), redis, watches)
    report_delays(report, {"a bare consumer": floor, f"Redis, {watches.count} watches": delays})
    extra = (percentile(delays, 99) - percentile(floor, 99)) * 1000
    name = "Produce to Redis, p99 beyond a bare consumer's"
    report.at_most(name, corpus.name, extra, LATENCY_TARGET_MILLISECONDS, " ms")


@contextmanager
def backfill(scratch: Path, running: Monitor, corpus: Corpus) -> Iterator[Measured]:
    """Gives the time until queries see all of a replay, and then waits for the replay to end."""

    def is_whole() -> bool:
        time.sleep(HEALTH_SECONDS)
        return bool(json.loads(running.get("health", {}))[0]["stories"] == stories)

    stories = corpus.count
    started = time.monotonic()
    command: list[Word] = [TIDINGS, "replay", corpus.path, "--data", running.data]
    with background(scratch / "replay.log", *command) as process:
        wait_until("the replay's stories", is_whole)
        yield Measured(time.monotonic() - started, 0, 0, "")
        process.wait()


def wait_for_rows(redis: Redis, watches: Watches, corpus: Corpus) -> None:
    """Waits until every hash and every stream is complete."""

    def is_complete() -> bool:
        time.sleep(HEALTH_SECONDS)
        return watches.cover(redis, corpus) and redis.is_caught_up()

    wait_until("the backfill's rows", is_complete)


def many_watches(report: Report, scratch: Path, corpus: Corpus, seed: int) -> None:
    watches = Watches(scratch, Sampler(corpus, seed).watches(MANY_WATCHES))
    large = corpora.tenfold(corpus)
    label = f"{watches.count:,} watches"
    with redis_server(scratch) as redis:

        def unwatched() -> Measured:
            redis.client.flushall()
            with (
                monitor(emptied(scratch / "none"), "--redis", redis.url) as running,
                backfill(scratch, running, large) as run,
            ):
                return run

        alone = best_of(unwatched)
        data = watches.new_directory(scratch / "many", redis)
        with monitor(data, "--redis", redis.url) as running:
            wait_until("the empty watches", redis.is_caught_up)
            with backfill(scratch, running, large) as watched:
                indexed = time.monotonic()
                wait_for_rows(redis, watches, large)
                behind = time.monotonic() - indexed
            ended = time.monotonic() - indexed
        report_rates(report, large, {"A monitor with no watches": alone, f"With {label}": watched})
        report.say(
            f"Every hash and stream was complete {duration(behind)} after that. The replay ended "
            f"after {duration(ended)}, when the baselines for alerts had been counted too."
        )
        share = alone.seconds / watched.seconds
        report.at_least(
            f"{label}: ingest, against none", large.name, share, WATCHED_RATE_TARGET, "×"
        )
        target = WATCHED_LAG_TARGET_SECONDS
        report.at_most(f"{label}: rows behind, after a backfill", large.name, behind, target, " s")

        with kafka_broker(scratch) as kafka:
            delays = redis_delays(scratch, LiveFeed(kafka, corpus), redis, watches)
    report_delays(report, {f"Redis, {label}": delays})
    report.at_most(f"{label}: rows behind, live", corpus.name, max(delays), target, " s")
