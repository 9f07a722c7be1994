"""Queries drawn at random from a corpus, by class and frequency band."""

import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass

import model
from corpora import Corpus, is_chinese

NEAR_WORDS = 3
SAMPLE_BYTES = 12 << 20
SAMPLE_STORIES = 5000
ATTEMPTS = 5000
OPERATORS = {"and", "or", "not", "near"}

# The share of stories that hold a query's rarest word.
BANDS = {"rare": (0.0, 0.002), "medium": (0.002, 0.03), "common": (0.03, 1.0)}
# The share of stories that match a whole phrase or NEAR. Few do, in any of the bands by word.
WHOLE_BANDS = {"whole medium": BANDS["medium"], "whole common": BANDS["common"]}
POSITIONAL_KINDS = {"phrase", "near", "string"}
BOOLEAN_KINDS = ["word", "and", "or"]


@dataclass(frozen=True)
class Query:
    job: str  # series or records
    kind: str
    band: str
    words: tuple[str, ...]

    @property
    def text(self) -> str:
        """In Tidings' syntax."""
        if self.kind == "phrase":
            return f'"{" ".join(self.words)}"'
        if self.kind == "prefix":
            return f"{self.words[0]}*"
        joint = {"and": " AND ", "or": " OR ", "near": f" NEAR/{NEAR_WORDS} "}.get(self.kind, "")
        return joint.join(f'"{word}"' if word in OPERATORS else word for word in self.words)

    def matches(self, tokens: str) -> bool:
        """`tokens` is as model.tokens gives them."""
        if self.kind in ("and", "or"):
            return (all if self.kind == "and" else any)(f" {w} " in tokens for w in self.words)
        if self.kind == "prefix":
            return f" {self.words[0]}" in tokens
        if self.kind == "near":
            between = f"( [^ ]+){{0,{NEAR_WORDS}}} "
            orders = (between.join(self.words), between.join(reversed(self.words)))
            return any(re.search(f" {order} ", tokens) for order in orders)
        return f" {' '.join(self.words)} " in tokens


class Sampler:
    """In a Chinese corpus a word is one character, and strings stand in for phrases."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.chance = random.Random(f"{seed} {corpus.name}")
        self.chinese = is_chinese(corpus.path)
        count = len(corpus.lines)
        count = min(count, SAMPLE_STORIES, count * SAMPLE_BYTES // corpus.size + 1)
        lines = self.chance.sample(corpus.lines, count)
        self.stories = [model.tidings_views(json.loads(line))[-1].split() for line in lines]
        self.texts = [f" {' '.join(story)} " for story in self.stories]
        self.postings: dict[str, set[int]] = defaultdict(set)
        for number, story in enumerate(self.stories):
            for word in story:
                self.postings[word].add(number)
        self.shares = {
            word: len(stories) / count
            for word, stories in self.postings.items()
            if word.isalpha() and word.isascii() != self.chinese
        }

    def candidate(self, kind: str, band: str) -> list[str]:
        """Words of one story, perhaps none or of the wrong band."""
        story = self.chance.choice(self.stories)
        if kind in POSITIONAL_KINDS:
            length = self.chance.randint(2, {"phrase": 3, "string": 4}.get(kind, NEAR_WORDS + 2))
            if len(story) < length:
                return []
            start = self.chance.randint(0, len(story) - length)
            words = story[start : start + length]
            if kind == "near":
                return [words[0], words[-1]] if words[0] != words[-1] else []
            # Words that are often together but seldom in this order are the hard case.
            return words[::-1] if self.chance.random() < 1 / 4 else words
        words = sorted(word for word in set(story) if self.in_band([word], band))
        wanted = 2 if kind in ("and", "or") else 1
        return self.chance.sample(words, wanted) if len(words) >= wanted else []

    def in_band(self, words: list[str], band: str) -> bool:
        low, high = BANDS[band]
        return low < min((self.shares.get(word, 0) for word in words), default=0) <= high

    def belongs(self, query: Query) -> bool:
        if query.band in BANDS:
            return self.in_band(list(query.words), query.band)
        low, high = WHOLE_BANDS[query.band]
        if min((self.shares.get(word, 0) for word in query.words), default=0) <= low:
            return False
        candidates = set.intersection(*(self.postings[word] for word in query.words))
        hits = sum(query.matches(self.texts[story]) for story in candidates)
        return low < hits / len(self.stories) <= high

    def draw(self, job: str, kind: str, band: str, count: int) -> list[Query]:
        """Fewer than `count` if the corpus does not yield that many."""
        drawn: dict[Query, None] = {}
        for _ in range(ATTEMPTS + 10 * count):
            words = self.candidate(kind, band)
            if self.belongs(Query(job, kind, band, tuple(words))):
                if kind == "prefix":
                    words = [words[0][: self.chance.randint(3, 5)]]
                drawn[Query(job, kind, band, tuple(words))] = None
            if len(drawn) == count:
                break
        return list(drawn)

    def series(self, a_band: int) -> list[Query]:
        kinds = BOOLEAN_KINDS + (["string"] if self.chinese else ["prefix", "phrase", "near"])
        return [
            query
            for kind in kinds
            for band in BANDS | (WHOLE_BANDS if kind in POSITIONAL_KINDS else {})
            for query in self.draw("series", kind, band, a_band)
        ]

    def records(self, a_band: int) -> list[Query]:
        plan = [(kind, band) for kind in BOOLEAN_KINDS for band in BANDS]
        return [query for kind, band in plan for query in self.draw("records", kind, band, a_band)]

    def watches(self, count: int) -> list[Query]:
        """Names and topics, as people watch them: a quarter words, and the rest phrases."""
        phrase = "string" if self.chinese else "phrase"
        words = self.draw("series", "word", "medium", count // 4)
        topics = self.draw("series", phrase, "medium", count // 4)
        return words + topics + self.draw("series", phrase, "rare", count - len(words + topics))
