"""Phrases such as "unemployment rises", composed from the lexicon.

The labelled sets are mostly about prices and profits, so alone they teach that any rise is good.
"""

import random

from corpus import COMPOSED_SET, Labelled
from words import ROLES, Words

COMMON_WORDS = 12_000  # inflections beyond these are seldom the word that the lexicon means
PHRASES_PER_PAIR = 500
ROLE_PAIRS = (
    ("bad quantity", "up", "neg"),
    ("bad quantity", "down", "pos"),
    ("good quantity", "up", "pos"),
    ("good quantity", "down", "neg"),
)


def compose(words: Words) -> list[Labelled]:
    chance = random.Random(0)
    common = list(zip(words.terms, words.roles, strict=True))[:COMMON_WORDS]
    rows = []
    for *roles, label in ROLE_PAIRS:
        choices = [[term for term, role in common if ROLES[role] == name] for name in roles]
        for _ in range(PHRASES_PER_PAIR):
            phrase = [chance.choice(terms) for terms in choices]
            chance.shuffle(phrase)
            rows.append(Labelled(COMPOSED_SET, " ".join(phrase), (label,)))
    return rows
