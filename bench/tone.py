"""How fast tone is scored: the first time, when the model runs, and again from the cache."""

import json
from functools import partial
from pathlib import Path

from corpora import Corpus
from queries import Sampler
from report import Report, duration
from workspace import TIDINGS, BenchError, Measured, best_of, emptied, measure


def ask(data: Path, query: str, cores: int | None = None) -> Measured:
    return measure(TIDINGS, "count", query, "--tone", "--format=json", "--data", data, cores=cores)


def forget(data: Path) -> None:
    for cache in list(data.rglob("*.tone")):
        cache.unlink()


def ask_first_time(data: Path, query: str, cores: int | None) -> Measured:
    forget(data)
    return ask(data, query, cores)


def time_query(data: Path, query: str) -> list[str]:
    runs = [best_of(partial(ask_first_time, data, query, cores)) for cores in (1, None)]
    runs.append(best_of(partial(ask, data, query)))
    if len({run.output for run in runs}) > 1:
        raise BenchError(f"the tone of {query} differs between runs")
    hits = json.loads(runs[0].output)["hits"]
    rate = f"{hits / runs[0].seconds:,.0f}"
    return [f"`{query}`", f"{hits:,}", *(duration(run.seconds) for run in runs), rate]


def throughput(report: Report, scratch: Path, corpora: list[Corpus], seed: int) -> None:
    """A story is one mention only in headlines. In articles each hit has several sentences."""
    header = ["Query", "Hits", "First time, one core", "All cores", "Repeated"]
    for corpus in corpora:
        data = scratch / "data"
        measure(TIDINGS, "replay", corpus.path, "--data", emptied(data))
        words = [query.text for query in Sampler(corpus, seed).draw("series", "word", "common", 8)]
        rows = [time_query(data, query) for query in (words[0], " OR ".join(words), "*")]
        report.table(f"`count --tone` on {corpus.name}", [*header, "Hits a second, one core"], rows)
