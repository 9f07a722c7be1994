"""Redis on an ordinary bad day: stories that come two years late, and a watch that is removed."""

import time
from pathlib import Path

import corpora
from corpora import HOUR_SECONDS, TIME, URL
from report import Report, duration, megabytes
from services import POLL_SECONDS, Redis, monitor, redis_server, wait_until
from workspace import TIDINGS, Word, emptied, measure, replay

LATE_WATCHES = 100
LATE_HOURS = 700 * 24
LATE_EVERY_SECONDS = 4
FRESH_STORIES = 40
FRESH_EVERY_SECONDS = 0.5
MANY_WATCHES = 1_001
MANY_WATCHES_HOURS = 3_502
GIVE_UP_SECONDS = 5

LAG_TARGET_SECONDS = 1
REMOVAL_TARGET_SECONDS = 1


def story(name: str, seconds: int) -> bytes:
    return corpora.encode({TIME: corpora.time_text(seconds), URL: name, "title": "Oil rises"})


def prepare(scratch: Path, redis: Redis, watches: int, hours: int, newest: int) -> Path:
    """Publishes watches over a history of one story an hour, and returns its directory."""
    data, archive, listing = emptied(scratch / "data"), scratch / "hours.jsonl", scratch / "watches"
    history = (story(f"old:{age}", newest - age * HOUR_SECONDS) for age in range(hours, 0, -1))
    archive.write_bytes(b"\n".join(history))
    listing.write_text("".join(f"w{number}=oil\n" for number in range(watches)))
    redis.client.flushall()
    replay(data, archive)
    measure(TIDINGS, "watch", "import", listing, "--data", data, "--redis", redis.url)
    redis.client.hdel("tidings:status", "caught_up")
    return data


def least_total(redis: Redis, hour: int) -> int:
    """The lowest total that any watch's hash or stream shows for the hour."""
    names = [f"w{number}" for number in range(LATE_WATCHES)]
    pipeline = redis.client.pipeline(transaction=False)
    for name in names:
        pipeline.xrange(f"tidings:stream:{name}", hour * 1000, hour * 1000)
    streamed = [int(found[0][1][b"total"]) if found else 0 for found in pipeline.execute()]
    return min(*streamed, *redis.totals(names, corpora.time_text(hour).replace(" ", "T") + "Z"))


def ingest(scratch: Path, data: Path, record: bytes) -> None:
    (scratch / "story.json").write_bytes(record)
    measure(TIDINGS, "ingest", scratch / "story.json", "--data", data)


def entries_and_bytes(redis: Redis) -> tuple[int, int]:
    added = redis.client.info("commandstats").get("cmdstat_xadd", {"calls": 0})["calls"]
    return added, redis.client.info("stats")["total_net_input_bytes"]


def running_hour(report: Report, scratch: Path, redis: Redis, hour: int) -> None:
    data = prepare(scratch, redis, LATE_WATCHES, LATE_HOURS, hour)
    lags = []
    with monitor(data, "--redis", redis.url):
        wait_until("caught_up", redis.is_caught_up)
        redis.client.config_resetstat()
        started = late_at = time.monotonic()
        for total in range(1, FRESH_STORIES + 1):
            if time.monotonic() >= late_at:
                ingest(scratch, data, story(f"late:{total}", hour - LATE_HOURS * HOUR_SECONDS))
                late_at += LATE_EVERY_SECONDS
            sent = time.monotonic()
            ingest(scratch, data, story(f"fresh:{total}", hour))
            while least_total(redis, hour) < total and time.monotonic() < sent + GIVE_UP_SECONDS:
                time.sleep(POLL_SECONDS)
            lags.append(time.monotonic() - sent)
            time.sleep(max(0, FRESH_EVERY_SECONDS - lags[-1]))
        entries, size = entries_and_bytes(redis)
        seconds = time.monotonic() - started
    report.say(
        f"With {LATE_WATCHES} watches and a story 700 days late every {LATE_EVERY_SECONDS} s, "
        f"Redis received {entries / seconds:,.0f} stream entries and {megabytes(size / seconds)} "
        f"a second. The running hour was right after {duration(sorted(lags)[len(lags) // 2])} at "
        f"the median; a wait was given up after {GIVE_UP_SECONDS} s."
    )
    name = "Late stories: the running hour behind, at worst"
    report.at_most(name, "generated", max(lags), LAG_TARGET_SECONDS, " s")


def removal(report: Report, scratch: Path, redis: Redis, hour: int) -> None:
    data = prepare(scratch, redis, MANY_WATCHES, MANY_WATCHES_HOURS, hour)
    command: list[Word] = [TIDINGS, "watch", "rm", "--data", data, "--redis", redis.url]
    with monitor(data, "--redis", redis.url) as running:
        wait_until("caught_up", redis.is_caught_up)
        beside = measure(*command, "w0")
        running.process.terminate()
        running.process.wait()
    for way, run in ("beside a monitor", beside), ("with none", measure(*command, "w1")):
        name = f"Removing one of {MANY_WATCHES:,} watches, {way}"
        report.at_most(name, "generated", run.seconds, REMOVAL_TARGET_SECONDS, " s")


def late_news(report: Report, scratch: Path) -> None:
    hour = int(time.time()) // HOUR_SECONDS * HOUR_SECONDS
    with redis_server(scratch) as redis:
        running_hour(report, scratch, redis, hour)
        removal(report, scratch, redis, hour)
