"""Changes the tokens of a lesson in ways that should leave its tone alone."""

import re
from collections import defaultdict

import torch
from torch import Tensor

from student_network import ROW_FIRST_WORD, ROW_NAME, ROW_UNKNOWN
from student_words import CLASS_GRADES, Vocabulary

DROPPED_SHARE = 0.05  # So many words are hidden, so that no single word is relied on.
SWAPPED_SHARE = 0.15  # So many good or bad words give way to another of their class.
MISSED_NAME_SHARE = 0.06  # So many names give way to a word, as if they had not been recognised.
NAMES_FOR_EACH_UNKNOWN = 8
ENDING = re.compile(r"(?:ed|ing|ly|(?<!s)s|)$")


def name_like_rows(vocabulary: Vocabulary) -> list[int]:
    """The words that a name may be mistaken for."""
    kinds = {"likely name", "name part"} if vocabulary.language == "english" else {"word"}
    rows = [
        row
        for row, word in enumerate(vocabulary.words, ROW_FIRST_WORD)
        if vocabulary.kinds[word] in kinds and word not in vocabulary.has_tone
    ]
    return rows + [ROW_UNKNOWN] * (len(rows) // NAMES_FOR_EACH_UNKNOWN)


def interchangeable_rows(vocabulary: Vocabulary) -> list[list[int]]:
    """Groups the good and the bad words by their classes and their inflection."""
    groups = defaultdict(list)
    for row, word in enumerate(vocabulary.words, ROW_FIRST_WORD):
        classes = tuple(name for name, words in vocabulary.classes.items() if word in words)
        if classes and CLASS_GRADES.keys() >= set(classes):
            groups[classes, ENDING.findall(word)[0]].append(row)
    return list(groups.values())


class Noise:
    def __init__(self, vocabulary: Vocabulary) -> None:
        # A row is replaced, at its own rate, by one of `counts` substitutes from `firsts` on.
        size = ROW_FIRST_WORD + len(vocabulary.words)
        self.shares = torch.zeros(size)
        self.firsts = torch.zeros(size, dtype=torch.long)
        self.counts = torch.ones(size)
        substitutes: list[int] = []
        swaps = [(group, group, SWAPPED_SHARE) for group in interchangeable_rows(vocabulary)]
        for rows, others, share in [
            ([ROW_NAME], name_like_rows(vocabulary), MISSED_NAME_SHARE),
            *swaps,
        ]:
            self.shares[rows], self.counts[rows] = share, len(others)
            self.firsts[rows] = len(substitutes)
            substitutes += others
        self.substitutes = torch.tensor(substitutes)

    def __call__(self, rows: Tensor) -> Tensor:
        draws, choices = torch.rand(2, *rows.shape)
        substitutes = self.substitutes[self.firsts[rows] + (choices * self.counts[rows]).long()]
        is_dropped = (rows >= ROW_FIRST_WORD) & (draws > 1 - DROPPED_SHARE)
        rows = torch.where(draws < self.shares[rows], substitutes, rows)
        return torch.where(is_dropped, ROW_UNKNOWN, rows)
