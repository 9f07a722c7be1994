"""Tidings beside its peers on one corpus: ingest, size and queries."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

import agreement
from corpora import Corpus
from engines import Answer, Engine
from queries import POSITIONAL_KINDS, Query
from report import Report, duration, figure, megabytes
from workspace import MEGABYTE, Measured, directory_bytes

SIZE_TARGET = 0.65
RECORDS_TARGET = 2
SERIES_TARGET = 5
TWO_CORES_INGEST_TARGET = 2
ARTICLE_INGEST_TARGET = 3
SHORT_STORY_INGEST_TARGET = 2.5
ARTICLE_BYTES = 4000  # the least mean size of a record that holds a full text
WORST_SHOWN = 6
CORES = {2: "two cores", 1: "one core"}


@dataclass(frozen=True)
class Targets:
    """How many times as fast as the fastest peer Tidings should be."""

    positional: float
    worst_query: float


SMALL_TARGETS = Targets(positional=2, worst_query=0.5)
LARGE_TARGETS = Targets(positional=3, worst_query=1)


def ingest_target(corpus: Corpus, cores: int) -> float:
    if cores > 1:
        return TWO_CORES_INGEST_TARGET
    has_articles = corpus.size / corpus.count >= ARTICLE_BYTES
    return ARTICLE_INGEST_TARGET if has_articles else SHORT_STORY_INGEST_TARGET


class Comparison:
    def __init__(
        self, report: Report, scratch: Path, corpus: Corpus, engines: list[Engine], targets: Targets
    ):
        self.report = report
        self.corpus = corpus
        self.engines = engines
        self.targets = targets
        self.answering = [engine for engine in engines if engine.answers_queries]
        self.directories = {engine.name: scratch / engine.name for engine in engines}
        self.sizes: dict[str, int] = {}
        self.names = [engine.name for engine in self.answering]
        self.has_ratios = "Tidings" in self.names and len(self.names) > 1

    def advantage(self, costs: dict[str, float]) -> float:
        """How many times less than the best peer Tidings takes."""
        return min(cost for name, cost in costs.items() if name != "Tidings") / costs["Tidings"]

    def note_size(self, name: str) -> None:
        """Tidings' greatest size counts, and a peer's least: on one core or two, merged or not."""
        size = directory_bytes(self.directories[name])
        choose = max if name == "Tidings" else min
        self.sizes[name] = choose(size, self.sizes.get(name, size))

    def index(self, engine: Engine, cores: int) -> Measured:
        run = engine.ingest(self.directories[engine.name], self.corpus, cores)
        self.note_size(engine.name)
        return run

    def ingest(self, core_counts: list[int]) -> None:
        """The last index of each engine stays, for the queries."""
        rows = []
        for cores in core_counts:
            seconds = {}
            for engine in self.engines:
                run = self.index(engine, cores)
                seconds[engine.name] = run.seconds
                size = directory_bytes(self.directories[engine.name])
                rate = figure(self.corpus.size / MEGABYTE / run.seconds)
                times = [duration(run.seconds), rate, duration(run.processor_seconds)]
                sizes = [megabytes(size), f"{size / self.corpus.size:.0%}"]
                rows.append([engine.name, str(cores), *times, *sizes])
            if self.has_ratios:
                name = f"Replay on {CORES[cores]}, against the fastest peer"
                target = ingest_target(self.corpus, cores)
                self.report.at_least(name, self.corpus.name, self.advantage(seconds), target, "×")
        title = f"{self.corpus.count:,} stories, {megabytes(self.corpus.size)}"
        header = ["Engine", "Cores", "Time", "MB/s", "CPU, whole process", "Size", "Of input"]
        self.report.table(f"{self.corpus.name}: ingest of {title}", header, rows)

    def compare_sizes(self) -> None:
        if self.has_ratios:
            share = 1 / self.advantage(dict(self.sizes))
            name = "Size on disk, against the smallest peer"
            self.report.at_most(name, self.corpus.name, share, SIZE_TARGET, "×")

    def query(self, queries: list[Query]) -> dict[Query, dict[str, float]]:
        """Returns the time that each engine took for each query."""
        # The series of each query for records is only there to check their number.
        twins = [replace(query, job="series") for query in queries if query.job == "records"]
        answers = {}
        for engine in self.answering:
            directory = self.directories[engine.name]
            answers[engine.name] = engine.answer(directory, self.corpus.period, queries + twins)
            self.note_size(engine.name)
        times = {
            q: {name: answers[name][n].seconds for name in answers} for n, q in enumerate(queries)
        }
        self.report_classes(times)
        if self.has_ratios:
            self.report_worst(times, answers["Tidings"])
            agreement.check(self.report, self.corpus, queries + twins, answers)
        return times

    def cells(self, costs: dict[str, float]) -> list[str]:
        ratio = f"{figure(self.advantage(costs))}×" if self.has_ratios else ""
        return [*map(duration, costs.values()), ratio]

    def report_classes(self, times: dict[Query, dict[str, float]]) -> None:
        def means(queries: list[Query]) -> dict[str, float]:
            return {e: geometric_mean(times[q][e] for q in queries) for e in self.names}

        rows = []
        for (job, kind), group in itertools.groupby(times, lambda query: (query.job, query.kind)):
            queries = list(group)
            for band, in_band in itertools.groupby(queries, lambda query: query.band):
                rows.append([job, kind, band, *self.cells(means(list(in_band)))])
            rows.append([job, kind, "ALL", *self.cells(means(queries))])
            if self.has_ratios:
                target = self.targets.positional if kind in POSITIONAL_KINDS else SERIES_TARGET
                name = f"Series: {kind}"
                if job == "records":
                    name, target = f"Every record in full: {kind}", RECORDS_TARGET
                advantage = self.advantage(means(queries))
                self.report.at_least(name, self.corpus.name, advantage, target, "×")
        header = ["Job", "Class", "Band", *self.names, "Against the fastest"]
        self.report.table(f"{self.corpus.name}: queries, geometric means", header, rows)

    def report_worst(self, times: dict[Query, dict[str, float]], ours: list[Answer]) -> None:
        hits = {query: sum(answer.counts) for query, answer in zip(times, ours, strict=False)}
        series = [query for query in times if query.job == "series"]
        series.sort(key=lambda query: self.advantage(times[query]))
        rows = [[f"`{q.text}`", f"{hits[q]:,}", *self.cells(times[q])] for q in series]
        header = ["Query", "Hits", *self.names, "Against the fastest"]
        self.report.table(f"{self.corpus.name}: Tidings' worst series", header, rows[:WORST_SHOWN])
        worst = min(self.advantage(times[q]) for q in series if q.kind in POSITIONAL_KINDS)
        name = "Series: the worst single phrase, NEAR or string"
        self.report.at_least(name, self.corpus.name, worst, self.targets.worst_query, "×")
