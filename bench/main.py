"""Measures Tidings, beside its peers where it has any, and prints each figure by its target.

docs/performance.md gives the method. The exit status is 1 if an answer is wrong or a part cannot
run; a missed target is only reported.
"""

import argparse
import os
import platform
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import cluster
import commands
import corpora
import feeds
import large
import late
import questions
import scale
import streaming
import tone
import upgrade
from comparison import SMALL_TARGETS, Comparison
from corpora import Corpus
from engines import INSTALLERS, Engine
from queries import Sampler
from report import Report
from workspace import BUILD, CACHE, ROOT, BenchError, measure

PARTS = {
    "large": "the headline: gigabytes of articles and years of headlines, warm and cold",
    "ingest": "replay on one core and two, and size on disk, beside the peers",
    "queries": "hourly series and whole records, in process, beside the peers",
    "jansson": "replay on one thread against merely parsing with jansson",
    "growth": "time and memory for ten times the data",
    "months": "`count` over 200 months; a shuffled archive against a sorted one",
    "kafka": "Kafka to Redis: rate and latency against a bare consumer",
    "watches": "ingest and lag with 10,000 watches",
    "late": "Redis under very late stories; removing one of 1,001 watches",
    "cluster": "a backlog with one node and with two; the time to fail over",
    "feeds": "replaying RSS; polling 1,000 feeds and 10,000, also beside some that hang",
    "commands": "everything else, through the command line and HTTP",
    "upgrade": "opening and upgrading a directory that --released has written",
    "questions": "`atleastN`, `lead:` and `EXCEPT` beside a plain word; `--watches`",
    "tone": "`count --tone`, the first time and from the cache",
    "huge": "a long stream of short records: steady rate, peak memory",
}


def some_of(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(known):
            raise argparse.ArgumentTypeError(f"choose among {','.join(known)}")
        return text.split(",")

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:10}{job}" for name, job in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="JSON Lines (default: generated)")
    add("--parts", type=some_of(PARTS), default=list(PARTS), help="with commas (default: all)")
    add("--engines", type=some_of(INSTALLERS), default=list(INSTALLERS), help=",".join(INSTALLERS))
    add("--seed", type=int, default=random.randrange(10**6), help="for queries (default: random)")
    add("--queries", type=int, default=4, metavar="N", help="for each class and band (default: 4)")
    add("--no-tenfold", action="store_true", help="compare with the peers on the files alone")
    add(
        "--large-megabytes", type=int, default=2000, metavar="N", help="of articles (default: 2000)"
    )
    add(
        "--large-stories",
        type=int,
        default=10**7,
        metavar="N",
        help="headlines (default: 10 million)",
    )
    add("--fresh", action="store_true", help="index the large corpora again with each peer")
    add(
        "--released",
        type=Path,
        metavar="PROGRAM",
        help="a build of Tidings 0.1.0, for `upgrade` and to compare `trending` with",
    )
    add("--gigabytes", type=float, default=18, help="of the huge stream (default: 18)")
    add("--output", type=Path, default=BUILD / "bench.md", help="a copy of the report")
    return parser.parse_args()


def describe(engines: list[Engine], seed: int) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{', '.join(f'{engine.name} {engine.version}' for engine in engines)}. "
        f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}, "
        f"{memory:.0f} GiB, load {os.getloadavg()[0]:.1f} at the start. Seed {seed}."
    )


class Run:
    def __init__(self, options: argparse.Namespace, report: Report) -> None:
        self.options = options
        self.report = report
        self.engines = [INSTALLERS[name]() for name in options.engines]
        self.corpora = list(map(corpora.from_file, options.files)) or [corpora.generated()]
        # The parts that need many records take the corpus whose stories are shortest.
        by_length = sorted(self.corpora, key=lambda corpus: corpus.size / corpus.count)
        self.short, self.long = by_length[0], by_length[-1]

    def part(self, name: str, job: Callable[..., None], *arguments: object) -> None:
        """Gives the job the report and a scratch directory. Its failure does not stop the rest."""
        started = time.monotonic()
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            try:
                job(self.report, Path(scratch), *arguments)
            except BenchError as error:
                self.report.fault(f"{name}: {error}")
        print(f"({name} took {time.monotonic() - started:.0f} s)\n", file=sys.stderr)

    def compare(self, report: Report, scratch: Path, corpus: Corpus) -> None:
        comparison = Comparison(report, scratch, corpus, self.engines, SMALL_TARGETS)
        comparison.ingest([2, 1] if "ingest" in self.options.parts else [1])
        if "queries" in self.options.parts:
            sampler, a_band = Sampler(corpus, self.options.seed), self.options.queries
            comparison.query(sampler.series(a_band) + sampler.records(max(1, a_band // 2)))
        comparison.compare_sizes()

    def all_parts(self) -> None:
        options, short = self.options, self.short
        self.report.say(describe(self.engines, options.seed))
        if "large" in options.parts:
            headline = large.Job(
                self.engines, options.seed, options.queries, options.fresh, options.released
            )
            self.part("large articles", headline.articles, self.long, options.large_megabytes)
            self.part("large headlines", headline.headlines, short, options.large_stories)
        if {"ingest", "queries"} & set(options.parts):
            for corpus in self.corpora + ([] if options.no_tenfold else [corpora.tenfold(short)]):
                self.part(corpus.name, self.compare, corpus)
        alone: dict[str, tuple[Callable[..., None], list[object]]] = {
            "jansson": (scale.against_jansson, [self.corpora]),
            "growth": (scale.growth, [short]),
            "months": (scale.months, [short, options.seed]),
            "kafka": (streaming.kafka_to_redis, [short, options.seed]),
            "watches": (streaming.many_watches, [short, options.seed]),
            "late": (late.late_news, []),
            "cluster": (cluster.scale_out, [short]),
            "feeds": (feeds.time_feeds, [short]),
            "commands": (commands.time_the_rest, [short, options.seed]),
            "questions": (questions.operators_and_watches, [self.corpora, options.seed]),
            "tone": (tone.throughput, [self.corpora, options.seed]),
            "huge": (scale.huge, [short, options.gigabytes]),
        }
        if options.released:
            alone["upgrade"] = (upgrade.time_upgrade, [short, options.seed, options.released])
        elif {"large", "upgrade"} & set(options.parts):
            self.report.say("Without --released, nothing is compared with it or upgraded from it.")
        for name, (job, arguments) in alone.items():
            if name in options.parts and "tidings" in options.engines:
                self.part(name, job, *arguments)
        self.report.finish()


def main() -> int:
    options = parse_options()
    # A user's settings must not change what is measured, or point it at a real Redis.
    for name in [name for name in os.environ if name.startswith("TIDINGS_")]:
        del os.environ[name]
    if "tidings" in options.engines:
        measure(
            "cmake", "-S", ROOT, "-B", BUILD, "-DTIDINGS_BENCH=ON", "-DCMAKE_BUILD_TYPE=Release"
        )
        measure(
            "cmake",
            "--build",
            BUILD,
            "--target",
            "bench",
            "tidings",
            "--parallel",
            os.cpu_count() or 1,
        )
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with options.output.open("w") as copy:
        report = Report(copy)
        Run(options, report).all_parts()
    return 1 if report.faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench/run: {failure}")
