"""Makes new texts out of old ones, since there is too little news of the kinds that users watch.

The teacher scores them, and the student learns from the differences which words matter.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch.nn import functional

from teacher import Teacher

REPLACED_WORDS = 0.3
REWORDED_WORDS = 0.6
LIKE_WORDS = 24  # A word may give way to any of so many that are nearest to it in meaning.
COMMONEST_PIECES = 300  # These are mostly grammar, and stay in their place.
CHINESE = re.compile(r"[\u3400-\u9fff]")
WHOLE_WORD = re.compile("\u0120[A-Za-z][a-z]{2,}")
LETTERS = re.compile(r"[A-Za-z]+")
STEM_LETTERS = 4
ROWS_AT_ONCE = 2000


def units(text: str) -> list[str]:
    """The words of an English text, each with the space before it, or Chinese characters."""
    return list(text) if CHINESE.search(text) else [" " + word for word in text.split()]


def recombined(texts: Sequence[str]) -> Iterator[str]:
    """Without end, a text goes on as another does after the same word.

    Some of its words also give way to others that have been seen between the same neighbours.
    """
    cut = [["", *units(text), ""] for text in texts]
    between, places = defaultdict(list), defaultdict(list)
    for words in cut:
        for i in range(1, len(words) - 1):
            between[words[i - 1], words[i + 1]].append(words[i])
            places[words[i]].append((words, i))
    while True:
        original = random.choice(cut)
        joint = random.randrange(1, len(original) - 1)
        other, place = random.choice(places[original[joint]])
        words = original[:joint] + other[place:]
        for i in range(1, len(words) - 1):
            if random.random() < REPLACED_WORDS:
                words[i] = random.choice(between.get((words[i - 1], words[i + 1])) or [words[i]])
        yield "".join(words).strip()


@torch.no_grad()
def like_words(teacher: Teacher) -> dict[str, list[str]]:
    """The nearest words among the teacher's embeddings. They include opposites, which is useful."""
    pieces = teacher.tokenizer.get_vocab()
    chosen = sorted(p for p in pieces if pieces[p] > COMMONEST_PIECES and WHOLE_WORD.fullmatch(p))
    words = [piece[1:] for piece in chosen]
    table = teacher.encoder.get_input_embeddings().weight[[pieces[piece] for piece in chosen]]
    vectors = functional.normalize(table - table.mean(0)).bfloat16()
    nearest = [(part @ vectors.T).topk(LIKE_WORDS).indices for part in vectors.split(ROWS_AT_ONCE)]
    return {
        word: [
            other
            for other in (words[index] for index in indexes)
            if other.islower() == word.islower() and other[:STEM_LETTERS] != word[:STEM_LETTERS]
        ]
        for word, indexes in zip(words, torch.cat(nearest).tolist(), strict=True)
    }


def reworded(texts: Sequence[str], teacher: Teacher) -> Iterator[str]:
    """Without end, English texts in which some words have given way to like ones."""
    alike = like_words(teacher)

    def reword(word: re.Match[str]) -> str:
        others = alike.get(word[0])
        return random.choice(others) if others and random.random() < REWORDED_WORDS else word[0]

    while True:
        yield LETTERS.sub(reword, random.choice(texts))
