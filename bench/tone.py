"""How fast tone is scored: the first time, when the model runs, and again from the cache."""

import json
from collections import Counter
from functools import partial
from pathlib import Path

from corpora import TITLE, Corpus
from queries import Sampler
from report import Report, duration
from workspace import TIDINGS, BenchError, Measured, best_of, emptied, measure

MENTIONS_TARGET = 150_000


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


def mentions_a_second(data: Path, word: str) -> float:
    """A hit in a title is one mention. The time to start the program and to match is taken off."""
    query = f'title:"{word}"'
    scored = best_of(partial(ask_first_time, data, query, 1))
    counted = best_of(partial(measure, TIDINGS, "count", query, "--data", data, cores=1))
    return float(json.loads(scored.output)["hits"] / (scored.seconds - counted.seconds))


def commonest_title_word(corpus: Corpus) -> str:
    words = Counter(
        word for story in corpus.stories() for word in set(story[TITLE].lower().split())
    )
    return next(word for word, _ in words.most_common() if word.isalpha())


def throughput(report: Report, scratch: Path, corpora: list[Corpus], seed: int) -> None:
    """A hit can have several sentences, so hits a second are fewer than mentions."""
    header = ["Query", "Hits", "First time, one core", "All cores", "Repeated"]
    for corpus in corpora:
        data = scratch / "data"
        measure(TIDINGS, "replay", corpus.path, "--data", emptied(data))
        words = [query.text for query in Sampler(corpus, seed).draw("series", "word", "common", 8)]
        rows = [time_query(data, query) for query in (words[0], " OR ".join(words), "*")]
        report.table(f"`count --tone` on {corpus.name}", [*header, "Hits a second, one core"], rows)
        if corpus is max(corpora, key=lambda each: each.count):
            rate = mentions_a_second(data, commonest_title_word(corpus))
            name = "Mentions scored a second on one core, the first time"
            report.at_least(name, corpus.name, rate, MENTIONS_TARGET, "")
