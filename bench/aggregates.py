"""The queries that take long on a large corpus: `top`, `trending`, and two cores against one."""

import os
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tone
from commands import Request, command_line, shown
from corpora import HOUR_SECONDS, Corpus, time_text
from engines import BENCH
from queries import Sampler
from report import Report, duration, figure
from workspace import TIDINGS, Measured, best_of, measure

DAY_SECONDS = 24 * HOUR_SECONDS
TOP_REPLAY_TARGET = 0.1
TOP_CLICKHOUSE_TARGET = 5
TRENDING_TARGET = 10
TWO_CORES_TARGET = 1.7
LONG_SECONDS = 0.05
SECONDS_A_QUERY = 1.0
WIDE_NEAR_WORDS = 50
MANY_HITS = 10_000
PART_STORIES_MAX = 400_000
SHORTEST_WORD = 5


@dataclass
class Aggregates:
    report: Report
    corpus: Corpus
    data: Path

    def best(self, request: Request, cores: int | None = None, program: Path = TIDINGS) -> float:
        """Every run scores its own tone."""

        def once() -> Measured:
            words = [*command_line(request), "--data", str(self.data)]
            run = measure(program, *words, cores=cores, keep_output=False)
            tone.forget(self.data)
            return run

        return best_of(once, seconds=SECONDS_A_QUERY).seconds

    def last(self, days: int) -> dict[str, str]:
        end = self.corpus.period.start + self.corpus.period.seconds
        return {"from": time_text(end - days * DAY_SECONDS)[:10]}

    def top(self, replay_seconds: float, clickhouse: Path | None) -> None:
        name = self.corpus.name
        ours = self.best(("top", {}))
        times = {"Tidings": ours, "Tidings' replay on one core": replay_seconds}
        share = ours / replay_seconds
        self.report.at_most("`top`, against a one-core replay", name, share, TOP_REPLAY_TARGET, "×")
        if clickhouse:
            output = measure(sys.executable, BENCH / "clickhouse_top.py", clickhouse).output
            same, without_occurrences = map(float, output.split())
            times["ClickHouse"] = same
            times["ClickHouse, from its index and without occurrences"] = without_occurrences
            target = TOP_CLICKHOUSE_TARGET
            self.report.at_least("`top`, against ClickHouse", name, same / ours, target, "×")
        rows = [[engine, duration(seconds)] for engine, seconds in times.items()]
        self.report.table(f"{name}: `top` of everything", ["Job", "Time"], rows)

    def trending_against(self, released: Path, scratch: Path) -> None:
        """The released program reads a directory that it has written itself."""
        earlier = Aggregates(self.report, self.corpus, scratch / "released")
        measure(released, "replay", self.corpus.path, "--data", earlier.data)
        os.sync()
        measure(TIDINGS, "check", "--data", self.data)  # brings it into the page cache
        rows = []
        for period, days in ("a day", 1), ("a week", 7):
            request = ("trending", self.last(days))
            before, now = earlier.best(request, program=released), self.best(request)
            rows.append([period, duration(before), duration(now), f"{figure(before / now)}×"])
        header = ["Range", "The released program", "This one", "Gain"]
        self.report.table(f"{self.corpus.name}: `trending`", header, rows)
        name = "`trending` of a week, against the released program"
        self.report.at_least(name, self.corpus.name, before / now, TRENDING_TARGET, "×")

    def long_requests(self, sampler: Sampler) -> list[Request]:
        words = [word for word in sampler.shares if len(word) >= SHORTEST_WORD or sampler.chinese]
        other, word = sorted(words, key=sampler.shares.__getitem__)[-2:]
        # The costliest queries take a day of a month, and few enough stories for `storylines`.
        share = min(1 / 30, PART_STORIES_MAX / self.corpus.count)
        part = self.last(max(1, int(share * self.corpus.period.seconds / DAY_SECONDS)))
        return [
            ("top", {}),
            ("top", {"q": word}),
            ("trending", self.last(1)),
            ("trending", self.last(7)),
            ("export", {}),
            ("export", {"ngrams": "2", **part}),
            ("search", {"q": word, "limit": str(MANY_HITS)}),
            ("storylines", part),
            ("ratio", {"q": word, "distinct": "true"}),
            ("ratio", {"q": word, "by": "1mo", "split": "source"}),
            ("ratio", {"q": f"{word} NEAR/{WIDE_NEAR_WORDS} {other}"}),
            ("ratio", {"q": word, "tone": "true", **part}),
            ("spikes", {"q": word}),
        ]

    def two_cores(self, sampler: Sampler) -> None:
        """The time to start the program is not the query's, and is taken off."""
        start = best_of(partial(measure, TIDINGS, "--version", cores=1)).seconds
        rows = []
        gains = []
        for request in self.long_requests(sampler):
            one, two = (self.best(request, cores) - start for cores in (1, 2))
            gain = f"{figure(one / two)}×" if one > LONG_SECONDS else ""
            rows.append([shown(request), duration(one), duration(two), gain])
            gains += [one / two] if gain else []
        header = ["Query", "One core", "Two cores", "Gain"]
        self.report.table(f"{self.corpus.name}: long queries, beyond `--version`", header, rows)
        if gains:
            name = "A query over 50 ms on two cores, against one: the worst"
            self.report.at_least(name, self.corpus.name, min(gains), TWO_CORES_TARGET, "×")
