"""The upgrade of a directory that the released program has written."""

import shutil
from pathlib import Path

import corpora
from commands import command_line, over_http
from corpora import Corpus
from queries import Sampler
from report import Report, duration
from services import monitor
from workspace import TIDINGS, emptied, measure


def time_one(scratch: Path, corpus: Corpus, released: Path, word: str) -> list[str]:
    request = ("count", {"q": word})
    old, served = emptied(scratch / "old"), emptied(scratch / "served")
    measure(released, "replay", corpus.path, "--data", old)
    shutil.copytree(old, served)
    runs = [measure(TIDINGS, *command_line(request), "--data", old)]
    with monitor(served) as running:
        runs += [over_http(running, request), over_http(running, request)]
    runs.append(measure(TIDINGS, "compact", "--data", old))
    runs.append(measure(TIDINGS, "replay", corpus.path, "--data", emptied(scratch / "new")))
    return [duration(run.seconds) for run in runs]


def time_upgrade(report: Report, scratch: Path, corpus: Corpus, seed: int, released: Path) -> None:
    word = Sampler(corpus, seed).draw("series", "word", "common", 1)[0].text
    sizes = [corpus, corpora.tenfold(corpus)]
    jobs = [
        "`count` on the command line, before the upgrade",
        "The first `count` over HTTP, as a monitor starts",
        "The second",
        "`compact`, which upgrades",
        "A new `replay`, for comparison",
    ]
    columns = [jobs, *(time_one(scratch, each, released, word) for each in sizes)]
    header = ["Job", *(each.name for each in sizes)]
    report.table("A directory of the released program", header, zip(*columns, strict=True))
