"""Labelled sets, unlabelled news and word lists, cut into terms by the product's own analyser."""

import io
import json
import subprocess
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import zstandard

LABELS = ("neg", "neu", "pos")
FINANCE_SETS = ("sentfin", "financial-tweets", "finentity")
NEWS_SETS = (*FINANCE_SETS, "newsmtsc", "nyt-editorials")
TRAINING_SETS = (*NEWS_SETS, "tweets")
COMPOSED_SET = "composed"
CAPITAL_MARK = "^"
HELD_OUT_SHARE = 5  # one text in this many is held out for validation


@dataclass(frozen=True)
class Labelled:
    """A distinct text of one set, with the label that each of its targets was given."""

    source: str
    text: str
    labels: tuple[str, ...]

    @property
    def is_unanimous(self) -> bool:
        return len(set(self.labels)) == 1

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.text.encode()) % HELD_OUT_SHARE == 0


def read_set(data: Path, name: str, split: str) -> list[Labelled]:
    header, *lines = (data / "tone" / f"{name}.tsv").read_text("utf-8").rstrip("\n").split("\n")
    labels: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        row = dict(zip(header.split("\t"), line.split("\t"), strict=True))
        if row["split"] == split:
            labels[row["text"]].append(row["label"])
    return [Labelled(name, text, tuple(given)) for text, given in labels.items()]


def read_news(data: Path, name: str, step: int = 1) -> list[tuple[str, str]]:
    """The title and body of every `step`th unlabelled story."""
    with (data / "news" / f"{name}.jsonl.zst").open("rb") as file:
        lines = io.TextIOWrapper(zstandard.ZstdDecompressor().stream_reader(file), "utf-8")
        stories = map(json.loads, islice(lines, 0, None, step))
        return [(each.get("title") or "", each.get("contentTxt_disp") or "") for each in stories]


def read_classes(name: str) -> dict[str, list[str]]:
    """The words under each [heading] of a file in lexicons/."""
    classes: dict[str, list[str]] = {}
    words: list[str] = []
    for line in (Path(__file__).parent / "lexicons" / name).read_text("utf-8").splitlines():
        if line.startswith("["):
            words = classes.setdefault(line.strip("[]"), [])
        elif not line.startswith("#"):
            words += line.split()
    return classes


@dataclass(frozen=True)
class Analyser:
    """Runs the tone_terms program."""

    program: Path

    def lines(self, texts: Iterable[str]) -> list[str]:
        joined = "".join(text.replace("\n", " ") + "\n" for text in texts)
        output = subprocess.check_output([self.program], input=joined.encode(errors="replace"))
        return output.decode().split("\n")[:-1]

    def sentences(self, texts: Iterable[str]) -> list[list[list[str]]]:
        """For each text, the terms of each sentence."""
        return [
            [sentence.split(" ") for sentence in line.replace(CAPITAL_MARK, "").split("\t")]
            for line in self.lines(texts)
        ]

    def count_spellings(self, texts: Iterable[str]) -> Counter[str]:
        """Counts each term. Capitalised uses are counted separately, under CAPITAL_MARK + term."""
        counts: Counter[str] = Counter()
        for line in self.lines(texts):
            counts.update(line.split())
        return counts


def macro_f1(truths: list[str], answers: list[str | None]) -> float:
    scores = []
    for label in LABELS:
        right = sum(t == a == label for t, a in zip(truths, answers, strict=True))
        scores.append(2 * right / (truths.count(label) + answers.count(label)))
    return sum(scores) / len(scores)
