"""Feeds: replaying them beside the same stories as JSON Lines, and polling thousands."""

import itertools
import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from xml.sax.saxutils import escape

from corpora import BODY, TIME, TITLE, URL, Corpus, Story
from report import Report, duration, figure
from services import monitor, wait_until
from workspace import MEGABYTE, TIDINGS, BenchError, measure, replay

POLLED_FEEDS_MAX = 10_000
FEED_COUNTS = [POLLED_FEEDS_MAX // 10, POLLED_FEEDS_MAX]
ITEMS_A_FEED = 20
HANGING_FEEDS = 50
ETAG = '"1"'
LOOK_SECONDS = 0.05


def rss(number: int, stories: Iterable[Story]) -> bytes:
    items = (
        f"<item><title>{escape(story[TITLE])}</title><link>{escape(story[URL])}</link>"
        f"<guid>{number}-{place}</guid><pubDate>{story[TIME]}</pubDate>"
        f"<description>{escape(story[BODY])}</description></item>\n"
        for place, story in enumerate(stories)
    )
    return f"<rss><channel><title>Wire {number}</title>\n{''.join(items)}</channel></rss>".encode()


class FeedServer(ThreadingHTTPServer):
    """Serves feed N at /N, and never answers at /hangs."""

    def __init__(self, feeds: list[bytes]) -> None:
        super().__init__(("127.0.0.1", 0), FeedHandler)
        self.feeds = feeds
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def write_list(self, path: Path, hanging: int) -> Path:
        names = [*(f"hangs?{number}" for number in range(hanging)), *range(len(self.feeds))]
        path.write_text("".join(f"http://127.0.0.1:{self.server_port}/{name}\n" for name in names))
        return path


class FeedHandler(BaseHTTPRequestHandler):
    server: FeedServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if self.path.startswith("/hangs"):
            self.rfile.read(1)
            return
        is_unchanged = self.headers["If-None-Match"] == ETAG
        body = b"" if is_unchanged else self.server.feeds[int(self.path[1:])]
        self.send_response(304 if is_unchanged else 200)
        self.send_header("ETag", ETAG)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def time_replay(report: Report, scratch: Path, feeds: list[bytes]) -> None:
    folder, lines, data = scratch / "feeds", scratch / "feeds.jsonl", scratch / "replayed"
    folder.mkdir()
    for number, feed in enumerate(feeds):
        (folder / f"{number}.xml").write_bytes(feed)
    of_feeds = replay(data, folder)
    lines.write_text(measure(TIDINGS, "export", "--data", data).output)
    runs = {
        f"{len(feeds):,} RSS files": (of_feeds, sum(map(len, feeds))),
        "The same as JSON Lines": (replay(data, lines), lines.stat().st_size),
    }
    rows = [
        [name, duration(run.seconds), duration(run.processor_seconds)]
        + [figure(size / MEGABYTE / run.seconds)]
        for name, (run, size) in runs.items()
    ]
    report.table("Replaying feeds", ["Input", "Time", "Processor", "MB/s"], rows)


def until_all_are_seen(data: Path, listing: Path, stories: int) -> float:
    def has_all() -> bool:
        time.sleep(LOOK_SECONDS)
        return bool(json.loads(running.get("count", {"q": "*"}))[0]["hits"] == stories)

    started = time.perf_counter()
    with monitor(data, "--feeds", listing) as running:
        wait_until("the stories of every feed that answers", has_all)
        return time.perf_counter() - started


def time_polling(report: Report, scratch: Path, feeds: list[bytes], stories: int) -> None:
    data = scratch / "polled"
    with FeedServer(feeds) as server:
        listing = server.write_list(scratch / "list", 0)
        once = (TIDINGS, "run", "--data", data, "--listen", "127.0.0.1:0", "--until-end")
        rounds = {name: measure(*once, "--feeds", listing) for name in ("All new", "All unchanged")}
        rows = [
            [name, duration(run.seconds), duration(run.processor_seconds)]
            for name, run in rounds.items()
        ]
        if len(feeds) + HANGING_FEEDS <= POLLED_FEEDS_MAX:
            hindered = server.write_list(scratch / "hindered", HANGING_FEEDS)
            seconds = until_all_are_seen(scratch / "hindered-data", hindered, stories)
            rows.append([f"All new, beside {HANGING_FEEDS} that hang", duration(seconds), ""])
        server.shutdown()
    counted = measure(TIDINGS, "count", "*", "--data", data, "--format", "json").output
    if json.loads(counted)["hits"] != stories:
        raise BenchError(f"polling gave {counted}, not {stories} stories")
    title = f"Polling {len(feeds):,} feeds of {ITEMS_A_FEED} items on one loopback host"
    report.table(title, ["Round", "Time", "Processor"], rows)


def time_feeds(report: Report, scratch: Path, corpus: Corpus) -> None:
    for count in FEED_COUNTS:
        stories = itertools.cycle(itertools.islice(corpus.stories(), count * ITEMS_A_FEED))
        feeds = [rss(number, itertools.islice(stories, ITEMS_A_FEED)) for number in range(count)]
        folder = scratch / str(count)
        folder.mkdir()
        time_replay(report, folder, feeds)
        time_polling(report, folder, feeds, count * ITEMS_A_FEED)
