"""The comparison at sizes where people wait: warm, on one core, and from a cold disk."""

import hashlib
import itertools
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median

import corpora
from aggregates import Aggregates
from comparison import LARGE_TARGETS, Comparison
from corpora import Corpus
from engines import Engine
from queries import POSITIONAL_KINDS, Query, Sampler
from report import Report, duration, figure, megabytes
from workspace import CACHE, MEGABYTE, Measured, directory_bytes

COLD_PERCENT_TARGET = 3
COLD_KINDS = {"word", *POSITIONAL_KINDS}


def kept_directory(engine: Engine, corpus: Corpus) -> Path:
    """A peer's index serves for as long as the corpus, the peer and its program stay the same."""
    files = sorted(filter(Path.is_file, [engine.source, *engine.source.rglob("*")]))
    digest = hashlib.sha256(b"".join([engine.version.encode(), *map(Path.read_bytes, files)]))
    name = f"{engine.name.replace(' ', '-')}-{digest.hexdigest()[:12]}"
    return CACHE / "indexes" / corpus.path.stem / name


class LargeComparison(Comparison):
    """The peers' indexes are kept between runs, with what it took to make them."""

    fresh = False
    replay_seconds = 0.0  # Tidings', on one core

    def index(self, engine: Engine, cores: int) -> Measured:
        if engine.name == "Tidings":
            run = super().index(engine, cores)
            self.replay_seconds = run.seconds
            return run
        directory = self.directories[engine.name] = kept_directory(engine, self.corpus)
        note = directory.with_suffix(".json")
        if note.exists() and not self.fresh:
            self.report.say(f"{engine.name}'s index and its time are from an earlier run.")
            noted = json.loads(note.read_text())
            self.sizes[engine.name] = noted.pop("size")
            return Measured(**noted)
        note.unlink(missing_ok=True)
        directory.parent.mkdir(parents=True, exist_ok=True)
        run = super().index(engine, cores)
        note.write_text(json.dumps(asdict(run) | {"size": self.sizes[engine.name]}))
        return run

    def query_on_one_core(self, times: dict[Query, dict[str, float]]) -> None:
        """Tidings shares a long query among cores, which Tantivy and Lucene do not."""
        tidings = next(engine for engine in self.engines if engine.name == "Tidings")
        answers = tidings.answer(self.directories["Tidings"], self.corpus.period, list(times), 1)
        alone = {
            query: times[query] | {"Tidings": answer.seconds}
            for query, answer in zip(times, answers, strict=True)
        }
        rows = []
        for kind, group in itertools.groupby(alone, lambda query: query.kind):
            costs = [alone[query] for query in group]
            means = {name: geometric_mean(cost[name] for cost in costs) for name in self.names}
            rows.append([kind, *self.cells(means), f"{figure(min(map(self.advantage, costs)))}×"])
        header = ["Class", *self.names, "Against the fastest", "The worst query"]
        self.report.table(f"{self.corpus.name}: with Tidings on one core", header, rows)

    def aggregate(self, sampler: Sampler) -> None:
        aggregates = Aggregates(self.report, self.corpus, self.directories["Tidings"])
        aggregates.top(self.replay_seconds, self.directories.get("ClickHouse"))
        if len(os.sched_getaffinity(0)) > 1:
            aggregates.two_cores(sampler)

    def query_cold(self, queries: list[Query]) -> None:
        """The peers answer the first query of each band, and Tidings all of them."""
        rows = []
        percents = []
        for (kind, band), group in itertools.groupby(queries, lambda q: (q.kind, q.band)):
            first, *others = group
            runs = {engine.name: self.cold(engine, first) for engine in self.answering}
            cells = [f"{duration(r.seconds)}, {megabytes(r.read_bytes)}" for r in runs.values()]
            own = []
            for engine in filter(lambda engine: engine.name == "Tidings", self.answering):
                size = directory_bytes(self.directories["Tidings"])
                ours = [runs["Tidings"], *(self.cold(engine, query) for query in others)]
                own = sorted(100 * run.read_bytes / size for run in ours)
            rows.append([kind, band, f"`{first.text}`", *cells, ", ".join(map(figure, own))])
            percents += own if kind in POSITIONAL_KINDS else []
        header = [
            "Class",
            "Band",
            "Query",
            *self.names,
            "% of Tidings' index, for each of the band",
        ]
        self.report.table(
            f"{self.corpus.name}: from a cold disk, time and bytes read", header, rows
        )
        if percents and min(percents) == 0:
            self.report.fault(f"nothing was read from the disk: is {CACHE} in memory?")
        elif percents:
            for name, percent in ("median", median(percents)), ("worst", max(percents)):
                measure = f"Index read by a cold phrase or NEAR: the {name}"
                self.report.at_most(measure, self.corpus.name, percent, COLD_PERCENT_TARGET, "%")

    def cold(self, engine: Engine, query: Query) -> Measured:
        return engine.answer_cold(self.directories[engine.name], self.corpus.period, query)


@dataclass
class Job:
    engines: list[Engine]
    seed: int
    a_band: int
    fresh: bool
    released: Path | None

    def articles(self, report: Report, scratch: Path, original: Corpus, size: int) -> None:
        count = max(size * MEGABYTE * original.count // original.size, 1)
        corpus = corpora.enlarged(original, f"{original.name}-{size}MB", count, corpora.MONTH)
        self.run(LargeComparison(report, scratch, corpus, self.engines, LARGE_TARGETS), original)
        if self.released and (data := scratch / "Tidings").exists():
            Aggregates(report, corpus, data).trending_against(self.released, scratch)

    def headlines(self, report: Report, scratch: Path, original: Corpus, count: int) -> None:
        corpus = corpora.enlarged(original, f"{original.name}-10y", count, corpora.TEN_YEARS)
        self.run(LargeComparison(report, scratch, corpus, self.engines, LARGE_TARGETS), original)

    def run(self, comparison: LargeComparison, original: Corpus) -> None:
        comparison.fresh = self.fresh
        comparison.ingest([1])
        sampler = Sampler(original, self.seed)
        queries = sampler.series(self.a_band)
        times = comparison.query(queries)
        if comparison.has_ratios:
            comparison.query_on_one_core(times)
        if "Tidings" in comparison.names:
            comparison.aggregate(sampler)
        comparison.query_cold([query for query in queries if query.kind in COLD_KINDS])
        comparison.compare_sizes()
