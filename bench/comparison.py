"""Tidings beside its peers on one corpus: ingest, size and queries."""

import itertools
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import agreement
from corpora import Corpus
from engines import Answer, Engine
from queries import Query
from report import Report, duration, figure, megabytes
from workspace import MEGABYTE, directory_bytes

INGEST_TARGET = 2
SIZE_TARGET = 0.65
POSITIONAL_KINDS = {"phrase", "near", "string"}
POSITIONAL_TARGET = 2
RECORDS_TARGET = 2
SERIES_TARGET = 5
WORST_QUERY_TARGET = 0.5
WORST_SHOWN = 6
CORES = {2: "two cores", 1: "one core"}


class Comparison:
    def __init__(self, report: Report, scratch: Path, corpus: Corpus, engines: list[Engine]):
        self.report = report
        self.corpus = corpus
        self.engines = engines
        self.directories = {engine.name: scratch / engine.name for engine in engines}
        self.sizes: dict[str, int] = {}
        names = list(self.directories)
        self.peers = [name for name in names if name != "Tidings"]
        self.has_ratios = "Tidings" in names and bool(self.peers)

    def advantage(self, costs: dict[str, float]) -> float:
        """How many times less than the best peer Tidings takes."""
        return min(costs[peer] for peer in self.peers) / costs["Tidings"]

    def note_size(self, name: str) -> int:
        """Each engine's least size counts: on one core or two, and for a peer, after merging."""
        size = directory_bytes(self.directories[name])
        self.sizes[name] = min(size, self.sizes.get(name, size))
        return size

    def ingest(self, core_counts: list[int]) -> None:
        """The last index of each engine stays, for the queries."""
        rows = []
        for cores in core_counts:
            seconds = {}
            for engine in self.engines:
                run = engine.ingest(self.directories[engine.name], self.corpus, cores)
                seconds[engine.name] = run.seconds
                size = self.note_size(engine.name)
                rate = figure(self.corpus.size / MEGABYTE / run.seconds)
                times = [duration(run.seconds), rate, duration(run.processor_seconds)]
                sizes = [megabytes(size), f"{size / self.corpus.size:.0%}"]
                rows.append([engine.name, str(cores), *times, *sizes])
            if self.has_ratios:
                name = f"Replay on {CORES[cores]}, against the fastest peer"
                advantage = self.advantage(seconds)
                self.report.at_least(name, self.corpus.name, advantage, INGEST_TARGET, "×")
        title = f"{len(self.corpus.lines):,} stories, {megabytes(self.corpus.size)}"
        header = ["Engine", "Cores", "Time", "MB/s", "CPU, whole process", "Size", "Of input"]
        self.report.table(f"{self.corpus.name}: ingest of {title}", header, rows)

    def compare_sizes(self) -> None:
        if self.has_ratios:
            share = 1 / self.advantage(dict(self.sizes))
            name = "Size on disk, against the smallest peer"
            self.report.at_most(name, self.corpus.name, share, SIZE_TARGET, "×")

    def query(self, queries: list[Query]) -> None:
        # The series of each query for records is only there to check their number.
        twins = [replace(query, job="series") for query in queries if query.job == "records"]
        answers = {}
        for engine in self.engines:
            answers[engine.name] = engine.answer(self.directories[engine.name], queries + twins)
            self.note_size(engine.name)
        times = {
            q: {name: answers[name][n].seconds for name in answers} for n, q in enumerate(queries)
        }
        self.report_classes(times)
        if self.has_ratios:
            self.report_worst(times, answers["Tidings"])
            agreement.check(self.report, self.corpus, queries + twins, answers)

    def cells(self, costs: dict[str, float]) -> list[str]:
        ratio = f"{figure(self.advantage(costs))}×" if self.has_ratios else ""
        return [*map(duration, costs.values()), ratio]

    def report_classes(self, times: dict[Query, dict[str, float]]) -> None:
        def means(queries: list[Query]) -> dict[str, float]:
            return {e: geometric_mean(times[q][e] for q in queries) for e in self.directories}

        rows = []
        for (job, kind), group in itertools.groupby(times, lambda query: (query.job, query.kind)):
            queries = list(group)
            for band, in_band in itertools.groupby(queries, lambda query: query.band):
                rows.append([job, kind, band, *self.cells(means(list(in_band)))])
            rows.append([job, kind, "ALL", *self.cells(means(queries))])
            if self.has_ratios:
                target = POSITIONAL_TARGET if kind in POSITIONAL_KINDS else SERIES_TARGET
                name = f"Hourly series: {kind}"
                if job == "records":
                    name, target = f"Every record in full: {kind}", RECORDS_TARGET
                advantage = self.advantage(means(queries))
                self.report.at_least(name, self.corpus.name, advantage, target, "×")
        header = ["Job", "Class", "Band", *self.directories, "Against the fastest"]
        self.report.table(f"{self.corpus.name}: queries, geometric means", header, rows)

    def report_worst(self, times: dict[Query, dict[str, float]], ours: list[Answer]) -> None:
        hits = {query: sum(answer.counts) for query, answer in zip(times, ours, strict=False)}
        series = [query for query in times if query.job == "series"]
        series.sort(key=lambda query: self.advantage(times[query]))
        rows = [[f"`{q.text}`", f"{hits[q]:,}", *self.cells(times[q])] for q in series]
        header = ["Query", "Hits", *self.directories, "Against the fastest"]
        self.report.table(f"{self.corpus.name}: Tidings' worst series", header, rows[:WORST_SHOWN])
        worst = min(self.advantage(times[q]) for q in series if q.kind in POSITIONAL_KINDS)
        name = "Hourly series: the worst single phrase, NEAR or string"
        self.report.at_least(name, self.corpus.name, worst, WORST_QUERY_TARGET, "×")
