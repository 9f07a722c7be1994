"""Turns texts into the student's tokens, and lines up the teacher's scores and the labels."""

import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labels import PUBLIC_SETS, Example
from student_export import run_tone_terms
from student_network import ROW_NAME, ROW_SEMICOLON
from teacher import Scored

SENTENCE, ROW, EXTRA_ROW, BEGIN, END = range(5)  # The numbers that tone_terms gives for a token.
Tokens = NDArray[np.int64]

# A lesson has a line for the whole text, and then one for each token. Its columns are the two rows
# and these.
Z, Z_WEIGHT, GRADE, GRADE_WEIGHT, SOURCE = range(2, 7)
STATE = 0  # The text's line has no rows, so this column of it numbers the teacher's state instead.
Lesson = NDArray[np.float32]

BATCH_TOKENS = {"english": 8000, "chinese": 3500}
LONGEST = 80
NAME_WEIGHT = 0.8  # The weight of the teacher's score for a name, where that of the text is 1.
WORDS_WEIGHT = 0.8  # The same for all its other words together.
TARGET_WEIGHT = 2.0  # The weight of a target's label, where that of the text's is 1.
TITLE_CASE_SHARE = 0.08
LOWER_CASE_SHARE = 0.03


@dataclass(frozen=True)
class Reader:
    """Reads texts as the product would with these weights, of which only the terms matter."""

    program: Path
    language: str
    weights: bytes

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(self.weights)
            lines = run_tone_terms([self.program, self.language, file.name], texts)
        return [np.fromstring(line, np.int64, sep=" ").reshape(-1, END + 1) for line in lines]


def touched(tokens: Tokens, start: int, end: int) -> NDArray[np.bool_]:
    return np.asarray((tokens[:, BEGIN] < end) & (tokens[:, END] > start))


def recased(text: str) -> str:
    """Now and then changes a text's capitals, which leaves its offsets as they are."""
    draw = random.random()
    if draw < TITLE_CASE_SHARE:
        return re.sub(r"(?<= )[a-z]", lambda letter: letter[0].upper(), text)
    return text.lower() if draw > 1 - LOWER_CASE_SHARE and text.isascii() else text


def joined(tokens: Tokens) -> Tokens:
    """A text of several sentences has one label, so it is taught as one, with semicolons."""
    if tokens[0, SENTENCE] == tokens[-1, SENTENCE]:
        return tokens
    starts = np.flatnonzero(np.diff(tokens[:, SENTENCE])) + 1
    return np.insert(tokens, starts, [0, ROW_SEMICOLON, 0, 0, 0], axis=0)


def add_scores(lesson: Lesson, tokens: Tokens, scored: Scored) -> None:
    lesson[0, Z], lesson[0, Z_WEIGHT] = scored.z, 1
    starts, ends, z = scored.words.T
    overlaps = (tokens[:, BEGIN, None] < ends) & (tokens[:, END, None] > starts)
    counts = overlaps.sum(1)
    lesson[1:, Z] = overlaps @ z / counts.clip(1)
    weights = np.where(tokens[:, ROW] == ROW_NAME, NAME_WEIGHT, WORDS_WEIGHT / len(tokens))
    lesson[1:, Z_WEIGHT] = weights * (counts > 0)


def add_grades(lesson: Lesson, tokens: Tokens, example: Example) -> None:
    lesson[:, SOURCE] = (*PUBLIC_SETS, example.source).index(example.source)
    if example.grade is not None:
        lesson[0, GRADE], lesson[0, GRADE_WEIGHT] = example.grade, 1
    for target in example.targets:
        inside = 1 + np.flatnonzero(touched(tokens, target.start, target.end))
        lesson[inside, GRADE] = target.grade
        lesson[inside, GRADE_WEIGHT] = TARGET_WEIGHT / max(len(inside), 1)


def make_lessons(
    reader: Reader, texts: Sequence[str], scored: Sequence[Scored], examples: dict[str, Example]
) -> list[Lesson]:
    numbers = {each.text: number for number, each in enumerate(scored)}
    lessons = []
    for text, read in zip(texts, reader.tokens(list(map(recased, texts))), strict=True):
        if not 0 < len(read) <= LONGEST:
            continue
        tokens = joined(read)
        lesson = np.zeros((len(tokens) + 1, SOURCE + 1), np.float32)
        lesson[1:, :Z] = tokens[:, [ROW, EXTRA_ROW]]
        if text in numbers:
            lesson[0, STATE] = numbers[text]
            add_scores(lesson, tokens, scored[numbers[text]])
        if text in examples:
            add_grades(lesson, tokens, examples[text])
        lessons.append(lesson)
    return lessons


def shuffled_batches(lessons: Sequence[Lesson], tokens: int) -> list[list[Lesson]]:
    by_length = defaultdict(list)
    for lesson in random.sample(lessons, len(lessons)):
        by_length[len(lesson)].append(lesson)
    groups = []
    for length, alike in by_length.items():
        count = -(-len(alike) * length // tokens)
        groups += [alike[first::count] for first in range(count)]
    return random.sample(groups, len(groups))


def stacked(groups: Sequence[list[Lesson]]) -> Iterator[Tensor]:
    """Each batch by column, line and text."""
    for group in groups:
        yield torch.from_numpy(np.array(group)).permute(2, 1, 0).contiguous()
