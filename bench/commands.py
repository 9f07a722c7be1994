"""What has no target, timed as users meet it, on a small corpus and one ten times its size."""

import csv
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import corpora
import scale
import tone
from corpora import Corpus
from queries import Query, Sampler
from report import Report, duration, figure
from services import Monitor, monitor, redis_server, wait_until
from workspace import MEGABYTE, TIDINGS, Measured, best_of, emptied, measure

SECONDS_A_COMMAND = 0.25
QUERY_PAUSE_SECONDS = 0.01
DIGEST_WATCHES = 1000

# A command, and its parameters as the API names them. A flag's value is "true".
Request = tuple[str, dict[str, str]]


def requests(corpus: Corpus, seed: int) -> list[Request]:
    sampler = Sampler(corpus, seed)
    words = [query.text for query in sampler.draw("series", "word", "medium", 20)]
    word = max(words, key=len)
    common = sampler.draw("series", "word", "common", 1)[0].text
    phrase = sampler.draw("series", "string" if sampler.chinese else "phrase", "common", 1)[0].text
    last_day = corpora.time_text(corpora.MONTH_START + corpora.MONTH_SECONDS - 1)[:10]
    shapes = [f"{word[:3]}*", f"*{word[-3:]}", f"*{word[1:4]}*", f"{word}~2", f"stem:{word}"]
    return [
        *(
            ("count", {"q": query})
            for query in [word, phrase, *([] if sampler.chinese else shapes)]
        ),
        ("ratio", {"q": common}),
        ("ratio", {"q": common, "tone": "true"}),
        ("ratio", {"q": "*", "tone": "true"}),
        ("ratio", {"q": common, "by": "1d", "split": "source"}),
        ("ratio", {"q": common, "distinct": "true"}),
        ("count", {"q": common, "distinct": "true"}),
        ("search", {"q": common}),
        ("search", {"q": common, "sort": "relevance"}),
        ("top", {}),
        ("top", {"q": common}),
        ("trending", {"from": last_day}),
        ("trending", {"q": common, "from": last_day}),
        ("storylines", {"from": last_day}),
        ("storylines", {"q": word}),
        ("spikes", {"q": word}),
        ("stats", {}),
        ("export", {"q": word}),
        ("export", {}),
    ]


def command_line(request: Request) -> list[str]:
    command, parameters = request
    words = [command]
    for name, value in parameters.items():
        words += [value] if name == "q" else [f"--{name}"] + [value] * (value != "true")
    return words


def shown(request: Request) -> str:
    return f"`{' '.join(command_line(request))}`"


def over_http(running: Monitor, request: Request) -> Measured:
    started = time.perf_counter()
    running.get(*request)
    return Measured(time.perf_counter() - started, 0, 0, "")


def time_requests(data: Path, asked: list[Request]) -> list[list[str]]:
    """Two columns: the command line with no monitor, and HTTP."""
    line = partial(measure, TIDINGS, keep_output=False)
    jobs = [partial(line, *command_line(request), "--data", data) for request in asked]
    columns = [[best_of(job, seconds=SECONDS_A_COMMAND) for job in jobs]]
    with monitor(data) as running:
        jobs = [partial(over_http, running, request) for request in asked]
        columns.append([best_of(job, seconds=SECONDS_A_COMMAND) for job in jobs])
    return [[duration(run.seconds) for run in column] for column in columns]


def write_formats(scratch: Path, corpus: Corpus) -> dict[str, Path]:
    paths = {name: scratch / f"stories.{name}" for name in ("csv", "json", "jsonl.gz", "jsonl.zst")}
    with paths["csv"].open("w", newline="") as file:
        writer = csv.DictWriter(file, list(next(corpus.stories())))
        writer.writeheader()
        writer.writerows(corpus.stories())
    paths["json"].write_bytes(b"[" + b",\n".join(corpus.lines) + b"]")
    for form, name in ("gzip", "jsonl.gz"), ("zstd", "jsonl.zst"):
        measure("zstd", "-1", "--force", f"--format={form}", corpus.path, "-o", paths[name])
    return paths | {"jsonl": corpus.path}


def time_formats(report: Report, scratch: Path, corpus: Corpus) -> Path:
    """Returns a data directory that holds the corpus."""
    data = scratch / corpus.name
    rows = []
    for name, path in write_formats(scratch, corpus).items():
        seconds = measure(TIDINGS, "replay", path, "--data", emptied(data)).seconds
        rows.append([name, duration(seconds), figure(corpus.size / MEGABYTE / seconds)])
    report.table(f"Replay of {corpus.name}", ["Format", "Time", "MB/s, as JSON Lines"], rows)
    return data


def time_new_watch(scratch: Path, corpus: Corpus, query: str) -> list[str]:
    data = scratch / "history"
    measure(
        TIDINGS, "replay", scale.write_months(scratch / "history.jsonl", corpus), "--data", data
    )
    hours = min(len(corpus.lines), scale.MONTHS_SECONDS // corpora.HOUR_SECONDS)
    with redis_server(scratch) as redis, monitor(data, "--redis", redis.url):
        wait_until("Tidings' status in Redis", lambda: redis.client.exists("tidings:status"))
        started = time.perf_counter()
        measure(TIDINGS, "watch", "add", "new", query, "--data", data)
        wait_until("the watch's rows", lambda: redis.client.hlen("tidings:hourly:new") == hours)
        seconds = time.perf_counter() - started
    return [
        f"A new watch over {scale.MONTHS} months, until Redis has {hours:,} rows",
        duration(seconds),
    ]


def time_first_and_again(data: Path, name: str, request: Request) -> dict[str, Measured]:
    """The first time scores the tone, and the second finds it in the cache."""
    line = partial(measure, TIDINGS, *command_line(request), "--data", data, keep_output=False)
    tone.forget(data)
    runs = {f"{name}: command line, first": line(), f"{name}: command line, again": line()}
    tone.forget(data)
    with monitor(data) as running:
        return runs | {
            f"{name}: HTTP, {turn}": over_http(running, request) for turn in ("first", "again")
        }


def time_scoring(
    data: Path, corpus: Corpus, series: Request, watches: list[Query]
) -> dict[str, str]:
    """`data` holds the corpus, and gets the watches."""
    titles = [f"{story[corpora.TITLE]}\n".encode() for story in corpus.stories()]
    runs = {"`tone` of every title": measure(TIDINGS, "tone", feed=titles, keep_output=False)}
    toned = (series[0], series[1] | {"tone": "true"})
    runs |= time_first_and_again(data, shown(toned), toned)
    lines = [f"w{number}={query.text}\n".encode() for number, query in enumerate(watches)]
    measure(TIDINGS, "watch", "import", "-", "--data", data, feed=lines)
    digest = ("digest", {"to": str(corpora.MONTH_START + corpora.MONTH_SECONDS)})
    runs |= time_first_and_again(data, f"`digest` of a day, {len(watches):,} watches", digest)
    return {job: duration(run.seconds) for job, run in runs.items()}


def time_during_ingest(scratch: Path, corpus: Corpus, request: Request) -> list[list[str]]:
    times: list[float] = []
    with monitor(scratch / "busy") as running, ThreadPoolExecutor() as pool:
        ingest = pool.submit(measure, TIDINGS, "replay", corpus.path, "--data", running.data)
        while not times or not ingest.done():
            times.append(over_http(running, request).seconds)
            time.sleep(QUERY_PAUSE_SECONDS)
    name = f"{shown(request)} over HTTP during a replay"
    return [
        [f"{name}, median of {len(times)}", duration(statistics.median(times))],
        [f"{name}, slowest", duration(max(times))],
        ["That replay", duration(ingest.result().seconds)],
    ]


def time_the_rest(report: Report, scratch: Path, corpus: Corpus, seed: int) -> None:
    large = corpora.tenfold(corpus)
    asked = requests(corpus, seed)
    header = ["Command"]
    columns = [list(map(shown, asked))]
    for each in corpus, large:
        header += [f"{each.name}: command line", "HTTP"]
        columns += time_requests(time_formats(report, scratch, each), asked)
    report.table("Commands", header, zip(*columns, strict=True))

    series = next(request for request in asked if request[0] == "ratio")
    watches = Sampler(corpus, seed).watches(DIGEST_WATCHES)
    times = [time_scoring(scratch / each.name, each, series, watches) for each in (corpus, large)]
    scoring = [[job, *(column[job] for column in times)] for job in times[0]]
    report.table("Jobs that score tone", ["Job", corpus.name, large.name], scoring)
    rows = [
        time_new_watch(scratch, large, series[1]["q"]),
        *time_during_ingest(scratch, large, series),
    ]
    report.table(f"Other jobs, on {large.name}", ["Job", "Time"], rows)
