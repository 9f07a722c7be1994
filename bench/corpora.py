"""The inputs. Each is JSON Lines with the same six fields, spread evenly over a period."""

import bisect
import hashlib
import itertools
import json
import math
import mmap
import random
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from workspace import CACHE, BenchError, measure

Story = dict[str, str]

HOUR_SECONDS = 3600
MONTH_START = 1696118400  # 2023-10-01T00:00:00Z
MONTH_HOURS = 31 * 24
MONTH_SECONDS = MONTH_HOURS * HOUR_SECONDS

TIME, SOURCE, URL, TITLE, BODY = "createTime", "mediaSource", "newsUrl", "title", "contentTxt_disp"
OTHER_NAMES = {
    SOURCE: ["source", "source_domain", "publisher"],
    URL: ["url", "link"],
    TITLE: ["headline"],
    BODY: ["body", "text", "maintext", "content", "description"],
    "industryName": ["industry", "category"],
}
IDEOGRAPHS = "\u3400-\u9fff"
SCRIPT_SAMPLE_CHARACTERS = 200_000

GENERATED_STORIES = 60_000
GENERATED_WORDS = 200_000
GENERATED_SOURCES = 300
SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
MARK = "\ue000"  # private use; stands where a copy's own syllable goes
# Copy n has spelling number SPELLINGS_A_ROOT * (√n - 1). Ten copies then triple the vocabulary, as
# Heaps' law expects.
SPELLINGS_A_ROOT = 4.2


@dataclass(frozen=True)
class Period:
    """What a corpus spans, as the buckets of its series. Times are in seconds."""

    start: int
    buckets: int
    step: int

    @property
    def seconds(self) -> int:
        return self.buckets * self.step


MONTH = Period(MONTH_START, MONTH_HOURS, HOUR_SECONDS)
TEN_YEARS = Period(1388534400, 3652, 24 * HOUR_SECONDS)  # the days of 2014 to 2023


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path
    period: Period = MONTH

    @cached_property
    def lines(self) -> list[bytes]:
        """Too much memory for a large corpus."""
        return self.path.read_bytes().splitlines()

    @cached_property
    def count(self) -> int:
        with self.path.open("rb") as file:
            return sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 20), b""))

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def stories(self) -> Iterator[Story]:
        return map(json.loads, self.lines)

    def lines_of_bucket(self, bucket: int) -> list[bytes]:
        """Lines begin with their times, so the file is sorted as text."""
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:

            def first_line_of(bucket: int) -> int:
                prefix = time_field(self.period.start + bucket * self.period.step)

                def start_of_line(place: int) -> bytes:
                    begin = text.rfind(b"\n", 0, place) + 1
                    return text[begin : begin + len(prefix)]

                return bisect.bisect_left(range(len(text)), prefix, key=start_of_line)

            return text[first_line_of(bucket) : first_line_of(bucket + 1)].splitlines()


def is_chinese(path: Path) -> bool:
    with path.open() as file:
        sample = file.read(SCRIPT_SAMPLE_CHARACTERS)
    return len(re.findall(f"[{IDEOGRAPHS}]", sample)) > len(sample) / 10


def time_text(seconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(seconds))


def encode(story: Story) -> bytes:
    return json.dumps(story, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def time_field(seconds: int) -> bytes:
    return f'{{"{TIME}":"{time_text(seconds)}"'.encode()


def retime(line: bytes, seconds: int) -> bytes:
    """The time is a line's first field."""
    return time_field(seconds) + line[line.index(b",") :] + b"\n"


def write_evenly(path: Path, lines: Iterable[bytes], count: int, start: int, seconds: int) -> None:
    with path.open("wb") as file:
        for number, line in zip(range(count), lines, strict=False):
            file.write(retime(line, start + number * seconds // count))


def write_spread(path: Path, lines: list[bytes], start: int, seconds: int) -> None:
    write_evenly(path, lines, len(lines), start, seconds)


def cached(
    name: str,
    origin: bytes,
    make_lines: Callable[[], Iterable[bytes]],
    period: Period = MONTH,
    count: int | None = None,
) -> Corpus:
    """Kept between runs, for as long as `origin` and this file stay the same. Given a `count`, it
    takes that many lines, and never holds them all."""
    key = hashlib.sha256(origin + Path(__file__).read_bytes()).hexdigest()[:12]
    path = CACHE / "corpora" / f"{name}-{key}.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = make_lines()
        if count is None:
            lines = list(lines)
            count = len(lines)
        write_evenly(path.with_suffix(".part"), lines, count, period.start, period.seconds)
        path.with_suffix(".part").rename(path)
    return Corpus(name, path, period)


def normalise(record: dict[str, object], number: int) -> Story:
    story = {TIME: ""}
    for field, others in OTHER_NAMES.items():
        values = (record.get(name) for name in [field, *others])
        story[field] = next((value for value in values if isinstance(value, str)), "")
    story[URL] = story[URL] or f"https://example.com/{number}"
    return story


def from_file(path: Path) -> Corpus:
    """Any JSON Lines file, plain or compressed with zstd, gzip or xz."""

    def lines() -> Iterator[bytes]:
        text = measure("zstd", "--decompress", "--stdout", "--force", path).output
        records = (json.loads(line) for line in text.lstrip("\ufeff").split("\n") if line.strip())
        stories = [normalise(record, number) for number, record in enumerate(records)]
        stories = [story for story in stories if story[TITLE] or story[BODY]]
        if not stories:
            raise BenchError(f"{path} has none of {[TITLE, BODY, *OTHER_NAMES[BODY]]}")
        return map(encode, stories)

    origin = f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}"
    return cached(path.name.split(".")[0], origin.encode(), lines)


def made_up_word(rank: int) -> str:
    rest, last = divmod(rank, len(SYLLABLES))
    return (made_up_word(rest - 1) if rest else "") + SYLLABLES[last]


def generated() -> Corpus:
    """Made-up words with Zipf's frequencies, in sentences."""

    def lines() -> Iterator[bytes]:
        chance = random.Random(0)
        words = [made_up_word(rank) for rank in range(GENERATED_WORDS)]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

        def sentence() -> str:
            chosen = chance.choices(words, cum_weights=weights, k=chance.randint(6, 24))
            return " ".join(chosen).capitalize()

        for number in range(GENERATED_STORIES):
            record: dict[str, object] = {
                SOURCE: f"Generated {int(chance.paretovariate(1)) % GENERATED_SOURCES}",
                TITLE: sentence(),
                BODY: " ".join(sentence() + "." for _ in range(chance.randint(1, 8))),
            }
            yield encode(normalise(record, number))

    return cached("generated", b"", lines)


def enlarged(corpus: Corpus, name: str, count: int, period: Period) -> Corpus:
    """Copies, up to `count` stories. Later ones respell half of the words that occur once, so that
    the vocabulary grows about as the square root of the size."""

    def lines() -> Iterator[bytes]:
        word = re.compile(r"[^\W\d_]{2,}")
        counts: Counter[str] = Counter()
        for story in corpus.stories():
            counts.update(word.findall(f"{story[TITLE]} {story[BODY]}"))
        growing = {text for text, n in counts.items() if n == 1 and zlib.crc32(text.encode()) % 2}
        templates = []
        for story in corpus.stories():
            for field in TITLE, BODY:
                story[field] = word.sub(lambda m: m[0] + MARK * (m[0] in growing), story[field])
            templates.append(encode(story | {URL: story[URL] + MARK}))
        for copy in itertools.count(1):
            spelling = int(SPELLINGS_A_ROOT * (math.sqrt(copy) - 1))
            syllable = made_up_word(spelling - 1).encode() if spelling else b""
            yield from (line.replace(MARK.encode(), syllable) for line in templates)

    return cached(name, f"{corpus.path.name} {count} {period}".encode(), lines, period, count)


@cache
def tenfold(corpus: Corpus) -> Corpus:
    return enlarged(corpus, f"{corpus.name}-x10", 10 * corpus.count, MONTH)
