"""Measures `storylines`: its agreement with labelled groups, how often it lumps unrelated stories,
how stable its ids are, and its time. It runs build/tidings, and needs only the standard library.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from corpora import SOURCE, TIME, TITLE, URL, Story
from report import Report, duration, megabytes
from workspace import TIDINGS, BenchError, Word, best_of, measure

DAY = timedelta(days=1)
START = datetime(2020, 1, 1)
THIN_FEED_DAYS = 10
DAY_SIZES = [25_000, 50_000, 100_000, 200_000, 400_000]
SHOWN = 20  # storylines, as by default


def load(scratch: Path, stories: Iterable[Story]) -> Path:
    directory = Path(tempfile.mkdtemp(dir=scratch))
    lines = (json.dumps(story).encode() + b"\n" for story in stories)
    measure(TIDINGS, "replay", "-", "--data", directory, feed=lines)
    return directory


def groups_in(directory: Path, *options: Word) -> dict[str, list[str]]:
    """The URLs of each storyline, by its id, largest first."""
    command = ("storylines", "--members", "--limit", 0, "--format", "json", "--data", directory)
    groups = defaultdict(list)
    for row in map(json.loads, measure(TIDINGS, *command, *options).output.split("\n")[:-1]):
        groups[row["storyline"]].append(row["url"])
    return groups


def b_cubed(groups: Iterable[list[str]], labels: dict[str, str]) -> tuple[float, float, float]:
    """Precision, recall and F1 over the labelled stories. Any other story in a group is wrong."""
    sizes = Counter(labels.values())
    precision = recall = 0.0
    for group in groups:
        for label, shared in Counter(labels[url] for url in group if url in labels).items():
            precision += shared * shared / len(group) / len(labels)
            recall += shared * shared / sizes[label] / len(labels)
    return precision, recall, 2 * precision * recall / (precision + recall)


def without_label(story: Story) -> Story:
    return {name: value for name, value in story.items() if name != "group"}


def agreement(report: Report, scratch: Path, labelled: list[Story], news: list[Story]) -> None:
    chance = random.Random(1)
    names = sorted({story["group"] for story in labelled})

    def of_groups(chosen: list[str]) -> list[Story]:
        return [story for story in labelled if story["group"] in chosen]

    others = [
        {"time": own["time"], "source": other[SOURCE], "url": other[URL], "title": other[TITLE]}
        for own, other in zip(labelled, news, strict=False)
    ]
    sets: dict[str, tuple[list[Story], list[Story]]] = {
        "All": (labelled, []),
        "Every other group": (of_groups(names[::2]), []),
        "The remaining groups": (of_groups(names[1::2]), []),
        "Half of those": (of_groups(names[1::4]), []),
        "The other half": (of_groups(names[3::4]), []),
        "A third of the stories": (chance.sample(labelled, len(labelled) // 3), []),
        "A tenth of the stories": (chance.sample(labelled, len(labelled) // 10), []),
    }
    if others:
        sets["All, among as many other headlines"] = (labelled, others)
    rows = []
    for name, (stories, added) in sets.items():
        groups = groups_in(load(scratch, [*map(without_label, stories), *added]))
        scores = b_cubed(groups.values(), {story["url"]: story["group"] for story in stories})
        rows.append([name, f"{len(stories):,}", *(f"{score:.3f}" for score in scores)])
    report.table("B-cubed agreement", ["Stories", "Number", "Precision", "Recall", "F1"], rows)


def stability(report: Report, scratch: Path, labelled: list[Story]) -> None:
    """Ends the range one hour later at a time, and follows each of the largest storylines to the
    one that then has most of its stories."""
    directory = load(scratch, map(without_label, labelled))
    first = min(datetime.fromisoformat(story["time"]) for story in labelled)
    ends = [(first + timedelta(hours=hours)).isoformat() for hours in range(1, 25)]
    kept = []
    for before, after in pairwise(groups_in(directory, "--to", end) for end in ends):
        id_of = {url: name for name, urls in after.items() for url in urls}
        for name, urls in list(before.items())[:SHOWN]:
            kept.append(Counter(id_of[url] for url in urls).most_common(1)[0][0] == name)
    report.say(
        f"Of the {SHOWN} largest storylines, {sum(kept) / len(kept):.1%} keep their id "
        "for another hour."
    )


def lumping(scratch: Path, news: list[Story]) -> list[str]:
    """Lays two distant periods over each other. A pair of stories from different periods reports
    different events, and a pair from one period is taken to be wrong as often."""
    stories = []
    period_of_title: dict[str, int] = {}
    for period, first in enumerate([news[len(news) // 3], news[len(news) * 2 // 3]]):
        begin = datetime.fromisoformat(first[TIME][:10])
        for number, story in enumerate(news):
            elapsed = datetime.fromisoformat(story[TIME]) - begin
            within = timedelta(0) <= elapsed < THIN_FEED_DAYS * DAY
            # A title that stands in both periods would make copies that the real feed lacks.
            if within and period_of_title.setdefault(story[TITLE], period) == period:
                url = f"https://example.com/{number}/{period}"
                stories.append({**story, TIME: str(START + elapsed), URL: url})
    groups = [urls for urls in groups_in(load(scratch, stories)).values() if len(urls) > 1]
    wrong = 0.0
    for urls in groups:
        later = sum(url.endswith("1") for url in urls)
        wrong += 4 * later * (len(urls) - later) / (len(urls) - 1)
    shares = [sum(map(len, groups)) / len(stories), wrong / len(stories)]
    return [f"{len(stories):,}", *(f"{share:.0%}" for share in shares)]


def one_day(news: list[Story], size: int) -> Iterable[Story]:
    """A story that is used again has its title's words shuffled, so that it is no copy."""
    chance = random.Random(2)
    for number in range(size):
        story = news[number % len(news)]
        words = story[TITLE].split()
        if number >= len(news):
            chance.shuffle(words)
        time = START + timedelta(seconds=chance.randrange(int(DAY.total_seconds())))
        url = f"https://example.com/{number}"
        yield {**story, TIME: str(time), URL: url, TITLE: " ".join(words)}


def timing(scratch: Path, news: list[Story], size: int) -> list[str]:
    directory = load(scratch, one_day(news, size))
    run = best_of(lambda: measure(TIDINGS, "storylines", "--data", directory))
    seconds = [run.seconds, run.processor_seconds, run.processor_seconds / size]
    return [f"{size:,}", *map(duration, seconds), megabytes(run.anonymous_bytes)]


def read(path: Path) -> list[Story]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--labelled", type=Path, help="JSON Lines of one day, with time, url, title and group")
    add(
        "news",
        nargs="*",
        type=Path,
        help="JSON Lines of some months, with the reference record's "
        "names, in order of time. The first is also timed, and mixed with the labelled stories",
    )
    add("--no-timing", action="store_true")
    options = parser.parse_args()
    feeds = {path.stem: read(path) for path in options.news}
    first = next(iter(feeds.values()), [])
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as no_copy:
        report, scratch = Report(no_copy), Path(folder)
        if options.labelled:
            agreement(report, scratch, read(options.labelled), first)
            stability(report, scratch, read(options.labelled))
        if feeds:
            rows = [[name, *lumping(scratch, news)] for name, news in feeds.items()]
            header = ["Feed", "Stories", "Grouped", "Wrongly grouped"]
            report.table(f"Two periods of {THIN_FEED_DAYS} days, overlaid", header, rows)
        if first and not options.no_timing:
            rows = [timing(scratch, first, size) for size in DAY_SIZES]
            report.table("One day", ["Stories", "Time", "Processor", "For each", "Memory"], rows)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as failure:
        sys.exit(f"bench/storylines.py: {failure}")
