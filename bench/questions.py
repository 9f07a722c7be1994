"""The operators that narrow matches, beside a plain word; and a series for each watch."""

import json
from functools import partial
from pathlib import Path

from corpora import Corpus
from queries import Sampler
from report import Report, duration
from workspace import TIDINGS, BenchError, best_of, emptied, measure

# One process answers a query this many times, so that its start does not hide the query's cost.
ASKED_TOGETHER = 50
WATCHES = 500


def time_query(data: Path, query: str) -> list[str]:
    queries = [query] * ASKED_TOGETHER
    run = best_of(partial(measure, TIDINGS, "count", *queries, "--format=json", "--data", data))
    hits = json.loads(run.output.splitlines()[0])["hits"]
    return [f"`{query}`", f"{hits:,}", duration(run.seconds / ASKED_TOGETHER)]


def operator_queries(sampler: Sampler) -> list[str]:
    queries = []
    for band in "medium", "common":
        phrase = sampler.draw("series", "string" if sampler.chinese else "phrase", band, 1)[0]
        word = f'"{min(phrase.words, key=sampler.shares.__getitem__)}"'
        excepted = f"{word} EXCEPT {phrase.text}"
        queries += [word, f"atleast3({word})", f"lead:{word}", excepted]
        queries.append(f"atleast2(lead:{excepted})")
    return queries


def time_watches(data: Path, sampler: Sampler) -> list[list[str]]:
    """Tone is scored beforehand, so it comes from the cache."""
    queries = [query.text for query in sampler.watches(WATCHES)]
    lines = [f"w{number}={query}\n".encode() for number, query in enumerate(queries)]
    measure(TIDINGS, "watch", "import", "--data", data, feed=lines)
    measure(TIDINGS, "count", "--watches", "--tone", "--data", data, keep_output=False)
    daily = ["ratio", "--watches", "--by", "1d"]
    commands = [
        ["count", "--watches"],
        daily,
        [*daily, "--tz", "America/New_York", "--day-starts", "16:00"],
        [*daily, "--tone"],
    ]
    rows = []
    for words in commands:
        run = best_of(partial(measure, TIDINGS, *words, "--format=csv", "--data", data))
        count = len(run.output.splitlines()) - 1
        if count == 0 or count % len(queries):
            raise BenchError(f"{' '.join(words)} gave {count} rows for {len(queries)} watches")
        rows.append([f"`{' '.join(words)}`", f"{count:,}", duration(run.seconds)])
    return rows


def operators_and_watches(report: Report, scratch: Path, corpora: list[Corpus], seed: int) -> None:
    for corpus in corpora:
        data = scratch / "data"
        measure(TIDINGS, "replay", corpus.path, "--data", emptied(data))
        sampler = Sampler(corpus, seed)
        rows = [time_query(data, query) for query in operator_queries(sampler)]
        report.table(f"Narrowing a word on {corpus.name}", ["Query", "Hits", "Time"], rows)
        title = f"A series for each of {WATCHES} watches on {corpus.name}"
        report.table(title, ["Command", "Rows", "Time"], time_watches(data, sampler))
