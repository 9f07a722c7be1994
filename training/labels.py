"""Reads the labelled examples: the public sets, and the model-labelled ones in labels/.

A file in labels/ has one example on each line. In `*-news.tsv` that is the reference of a sentence
(news.py), its grade, and `start-end:grade` for each target, counted in characters. In
`*-written.txt` it is a grade and a sentence, whose targets are marked as `{Acme|-1}`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from news import Sentence, reference

LABELS = Path(__file__).parent / "labels"
PUBLIC_SETS = ("sentfin", "financial-tweets", "finentity", "newsmtsc", "nyt-editorials")
TARGETED_SETS = ("sentfin", "finentity", "newsmtsc")
SIGNS = {"neg": -1, "neu": 0, "pos": 1}
DEVELOPMENT_SHARE = 16  # One text in this many is not trained on, and chooses the settings.
MARKED_TARGET = re.compile(r"\{([^{}|]+)\|(-?\d)\}")


@dataclass(frozen=True)
class Target:
    start: int
    end: int
    grade: int


@dataclass(frozen=True)
class Example:
    """Grades run from -2 to 2, but a public set gives only their sign.

    A public text has no grade of its own if its targets disagree.
    """

    source: str
    text: str
    grade: int | None
    targets: tuple[Target, ...] = ()

    @property
    def is_development(self) -> bool:
        return int(reference(self.text), 16) % DEVELOPMENT_SHARE == 0


def read_table(path: Path) -> list[dict[str, str]]:
    header, *lines = path.read_text("utf-8").rstrip("\n").split("\n")
    return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]


def locate(name: str, text: str) -> re.Match[str] | None:
    """The first mention of a name, as whole words if the text has one."""
    pattern = re.escape(name)
    return re.search(rf"(?<!\w){pattern}(?!\w)", text) or re.search(pattern, text, re.IGNORECASE)


def read_public(data: Path, name: str, split: str) -> Iterator[Example]:
    by_text: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in read_table(data / "tone" / f"{name}.tsv"):
        if row["split"] == split:
            by_text[row["text"]].append(row)
    for text, rows in by_text.items():
        signs = {SIGNS[row["label"]] for row in rows}
        targets = tuple(
            Target(*found.span(), SIGNS[row["label"]])
            for row in rows
            if row["target"] and (found := locate(row["target"], text))
        )
        yield Example(name, text, signs.pop() if len(signs) == 1 else None, targets)


def read_news(language: str, sentences: dict[str, Sentence], *, held_out: bool) -> list[Example]:
    examples = []
    for line in (LABELS / f"{language}-news.tsv").read_text("utf-8").splitlines():
        key, grade, *cells = line.split("\t")
        spans = (re.split("[-:]", cell, maxsplit=2) for cell in cells)
        targets = tuple(Target(*map(int, span)) for span in spans)
        if sentences[key].is_held_out == held_out:
            examples.append(Example("news", sentences[key].text, int(grade), targets))
    return examples


def read_written(language: str) -> Iterator[Example]:
    for line in (LABELS / f"{language}-written.txt").read_text("utf-8").splitlines():
        grade, marked = line.split(" ", 1)
        text, *parts = MARKED_TARGET.split(marked)
        targets = []
        for name, name_grade, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            targets.append(Target(len(text), len(text) + len(name), int(name_grade)))
            text += name + after
        yield Example("written", text, int(grade), tuple(targets))


def read_given(data: Path, sentences: dict[str, Sentence]) -> list[Example]:
    """The English examples that come with the data folder, less any title of a held-out story."""
    examples = [example for name in PUBLIC_SETS for example in read_public(data, name, "train")]
    for row in read_table(data / "tone" / "graded-headlines.tsv"):
        title = sentences.get(reference(" ".join(row["text"].split())))
        if not (title and title.is_held_out):
            examples.append(Example("graded-headlines", row["text"], int(row["grade"])))
    return examples


def read_examples(data: Path, language: str, sentences: dict[str, Sentence]) -> list[Example]:
    """All that may be trained on, with the development examples among them."""
    given = read_given(data, sentences) if language == "english" else []
    return [*given, *read_news(language, sentences, held_out=False), *read_written(language)]


def macro_f1(truths: list[int], answers: list[int | None]) -> float:
    """The mean F1 of the signs that occur. An answer of None is wrong."""
    scores = []
    for sign in set(truths):
        right = sum(truth == answer == sign for truth, answer in zip(truths, answers, strict=True))
        scores.append(2 * right / (truths.count(sign) + answers.count(sign)))
    return sum(scores) / len(scores)
