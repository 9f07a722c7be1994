"""Tidings alone, as the data grows in size and in span."""

import itertools
import json
import random
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import corpora
from corpora import MARK, MONTH_START, TIME, TITLE, URL, Corpus
from queries import Sampler
from report import Report, duration, figure, megabytes
from workspace import (
    DRIVERS,
    MEGABYTE,
    TIDINGS,
    BenchError,
    Measured,
    Word,
    best_of,
    directory_bytes,
    measure,
    replay,
)

GROWTH_TIME_TARGET = 11
# Memory counts as flat while ten times the data takes at most this much more.
GROWTH_MEMORY_TARGET = 1.5
MONTHS = 200
MONTHS_START = 1172707200  # 2007-03-01T00:00:00Z
MONTHS_SECONDS = MONTH_START + corpora.MONTH_SECONDS - MONTHS_START
SHUFFLED_TARGET = 2
COUNT_TARGET_MILLISECONDS = 10
COUNT_REPEATS = 30

HUGE_MEMORY_TARGET_MEGABYTES = 1000
# A rate counts as steady while the slowest tenth keeps this share of the whole stream's.
STEADY_TARGET = 0.8
BLOCK_STORIES = 1000
BLOCK_SECONDS = 300
NEW_WORD_ONE_IN = 10


def against_jansson(report: Report, scratch: Path, inputs: list[Corpus]) -> None:
    rows = []
    for corpus in inputs:
        parse = best_of(partial(measure, DRIVERS / "jansson_parse", corpus.path, cores=1))
        ours = replay(scratch / "data", corpus.path, "--threads", 1, cores=1)
        rows.append([corpus.name, duration(parse.seconds), duration(ours.seconds)])
        name = "Replay on one core, against jansson's parsing alone"
        report.at_least(name, corpus.name, parse.seconds / ours.seconds, 1, "×")
    report.table("Replay against parsing", ["Corpus", "jansson parses", "Tidings replays"], rows)


def report_replays(report: Report, title: str, runs: dict[str, Measured]) -> None:
    rows = (
        [
            name,
            duration(run.seconds),
            duration(run.processor_seconds),
            megabytes(run.anonymous_bytes),
        ]
        for name, run in runs.items()
    )
    report.table(title, ["Input", "Time", "CPU", "Peak anonymous memory"], rows)


def growth(report: Report, scratch: Path, corpus: Corpus) -> None:
    runs = {c.name: replay(scratch / "data", c.path) for c in (corpus, corpora.tenfold(corpus))}
    report_replays(report, "Ten times the data", runs)
    small, large = runs.values()
    slower = large.seconds / small.seconds
    larger = large.anonymous_bytes / max(small.anonymous_bytes, 1)
    report.at_most("Ten times the data: time", corpus.name, slower, GROWTH_TIME_TARGET, "×")
    report.at_most("Ten times the data: memory", corpus.name, larger, GROWTH_MEMORY_TARGET, "×")


def write_months(path: Path, corpus: Corpus) -> Path:
    corpora.write_spread(path, corpus.lines, MONTHS_START, MONTHS_SECONDS)
    return path


def months(report: Report, scratch: Path, corpus: Corpus, seed: int) -> None:
    large = corpora.tenfold(corpus)
    in_order = write_months(scratch / "sorted.jsonl", large)
    lines = in_order.read_bytes().splitlines(keepends=True)
    random.Random(seed).shuffle(lines)
    shuffled = scratch / "shuffled.jsonl"
    shuffled.write_bytes(b"".join(lines))
    runs = {path.stem: replay(scratch / path.stem, path) for path in (in_order, shuffled)}
    report_replays(report, f"{large.name} over {MONTHS} months", runs)
    slower = runs["shuffled"].seconds / runs["sorted"].seconds
    name = f"Shuffled over {MONTHS} months, against sorted"
    report.at_most(name, large.name, slower, SHUFFLED_TARGET, "×")

    def whole_process(*arguments: Word) -> float:
        return best_of(lambda: measure(TIDINGS, *arguments), COUNT_REPEATS).seconds

    replay(scratch / "month", corpus.path)
    word = Sampler(corpus, seed).draw("series", "word", "medium", 1)[0].text
    start_up = whole_process("--version")
    rows = [["`--version`", duration(start_up)]]
    shutil.copytree(scratch / "shuffled", scratch / "compacted")
    measure(TIDINGS, "compact", "--data", scratch / "compacted")
    spans = {name: f"{MONTHS} months, {name}" for name in ("sorted", "shuffled", "compacted")}
    for directory, span in ({"month": "one month"} | spans).items():
        seconds = whole_process("count", word, "--data", scratch / directory)
        rows.append([f"`count {word}`, {span}", duration(seconds)])
        extra = (seconds - start_up) * 1000
        report.at_most("`count` beyond `--version`", span, extra, COUNT_TARGET_MILLISECONDS, " ms")
    report.table("A whole process", ["Command", "Time"], rows)


class Stream:
    """The corpus over and over, each block of it five minutes later and with some new words."""

    def __init__(self, corpus: Corpus, size: float) -> None:
        self.size = size
        self.stories = 0
        self.tenths: list[float] = []  # when each tenth began, and when the last ended
        lines = []
        for number, story in enumerate(corpus.stories()):
            title = f"{MARK}x{number} " * (number % NEW_WORD_ONE_IN == 0) + story[TITLE]
            changes = {TIME: MARK, TITLE: title, URL: f"{story[URL]}#{number}"}
            lines.append(corpora.encode(story | changes) + b"\n")
        blocks = [lines[at : at + BLOCK_STORIES] for at in range(0, len(lines), BLOCK_STORIES)]
        self.blocks = [(len(block), b"".join(block).split(MARK.encode())) for block in blocks]

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for number, (stories, pieces) in enumerate(itertools.cycle(self.blocks)):
            while sent >= self.size * len(self.tenths) / 10:
                self.tenths.append(time.perf_counter())
            if sent >= self.size:
                return
            block = str(MONTHS_START + number * BLOCK_SECONDS).encode().join(pieces)
            sent += len(block)
            self.stories += stories
            yield block


def huge(report: Report, scratch: Path, corpus: Corpus, gigabytes: float) -> None:
    stream = Stream(corpus, gigabytes * 1000 * MEGABYTE)
    run = measure(TIDINGS, "replay", "-", "--data", scratch, "--format", "json", feed=stream)
    if json.loads(run.output)["added"] != stream.stories:
        raise BenchError(f"{stream.stories} stories were sent, but the summary is {run.output}")
    tenth = stream.size / MEGABYTE / 10
    rates = [tenth / (end - start) for start, end in itertools.pairwise(stream.tenths[:11])]
    mean = stream.size / MEGABYTE / run.seconds
    rows = [
        ["Stories", f"{stream.stories:,}"],
        ["Time", f"{duration(run.seconds)} ({duration(run.processor_seconds)} of CPU)"],
        ["Rate", f"{figure(mean)} MB/s, {figure(stream.stories / run.seconds)} stories a second"],
        ["MB/s in each tenth", " ".join(map(figure, rates))],
        ["Peak anonymous memory", megabytes(run.anonymous_bytes)],
        ["On disk", megabytes(directory_bytes(scratch))],
    ]
    name = f"{gigabytes:g} GB through standard input"
    report.table(name, ["Measure", "Value"], rows)
    memory = run.anonymous_bytes / MEGABYTE
    report.at_most(f"{name}: memory", corpus.name, memory, HUGE_MEMORY_TARGET_MEGABYTES, " MB")
    report.at_least(f"{name}: slowest tenth", corpus.name, min(rates) / mean, STEADY_TARGET, "×")
