"""The inputs. Each is JSON Lines with the same six fields, spread evenly over one month."""

import hashlib
import itertools
import json
import random
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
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


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path

    @cached_property
    def lines(self) -> list[bytes]:
        return self.path.read_bytes().splitlines()

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def stories(self) -> Iterator[Story]:
        return map(json.loads, self.lines)

    def lines_of_hour(self, hour: int) -> list[bytes]:
        first, end = (-(-at * len(self.lines) // MONTH_HOURS) for at in (hour, hour + 1))
        return self.lines[first:end]


def is_chinese(path: Path) -> bool:
    with path.open() as file:
        sample = file.read(SCRIPT_SAMPLE_CHARACTERS)
    return len(re.findall(f"[{IDEOGRAPHS}]", sample)) > len(sample) / 10


def time_text(seconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(seconds))


def encode(story: Story) -> bytes:
    return json.dumps(story, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def retime(line: bytes, seconds: int) -> bytes:
    """The time is a line's first field."""
    return f'{{"{TIME}":"{time_text(seconds)}"'.encode() + line[line.index(b",") :] + b"\n"


def write_spread(path: Path, lines: list[bytes], start: int, seconds: int) -> None:
    with path.open("wb") as file:
        for number, line in enumerate(lines):
            file.write(retime(line, start + number * seconds // len(lines)))


def cached(name: str, origin: bytes, make_lines: Callable[[], Iterable[bytes]]) -> Corpus:
    """Kept between runs, for as long as `origin` and this file stay the same."""
    key = hashlib.sha256(origin + Path(__file__).read_bytes()).hexdigest()[:12]
    path = CACHE / "corpora" / f"{name}-{key}.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_spread(path.with_suffix(".part"), list(make_lines()), MONTH_START, MONTH_SECONDS)
        path.with_suffix(".part").rename(path)
    return Corpus(name, path)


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


@cache
def tenfold(corpus: Corpus) -> Corpus:
    """Ten copies. Each respells half of the words that occur once, so that the vocabulary grows
    about threefold, as Heaps' law expects."""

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
        for syllable in ["", *SYLLABLES[:9]]:
            yield from (line.replace(MARK.encode(), syllable.encode()) for line in templates)

    return cached(f"{corpus.name}-x10", corpus.path.name.encode(), lines)
