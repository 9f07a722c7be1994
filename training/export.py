"""Writes index/tone/weights.bin: the fitted English weights, Chinese, and language evidence."""

import struct
from collections import defaultdict
from itertools import product

import numpy as np
import opencc
import xxhash

from corpus import read_classes
from fit import CLAUSE_ROLES, Gate, Weights
from layout import (
    ENTRY,
    FILTER_BITS,
    FINANCE_UNIT,
    LENGTH_PADDING,
    NEGATED,
    NEGATION_REACH,
    ROLE_COUNT,
    UNIT,
    WORD_WEIGHT_MAX,
    Floats,
    Integers,
)
from words import ROLES, Words

SLOTS_PER_ENTRY = 1.45
GOLDEN_RATIO = 0x9E3779B1
ENGLISH_WORD_EVIDENCE = 2
CHINESE_WORD_EVIDENCE = 1
SHORT_WORD = 2  # words this short occur in most languages, so they are no evidence of English

# The lean of each class of Chinese word, in stored units.
CHINESE_LEANS = {
    "negator": 0,
    "neutral": 0,
    "up": 70,
    "far up": 100,
    "down": -80,
    "far down": -115,
    "bad quantity": -10,
    "bad thing": -80,
    "stop": 20,
    "very positive": 110,
    "positive": 55,
    "negative": -80,
    "very negative": -125,
}
CHINESE_ROLES = {name: len(ROLES) + place for place, name in enumerate(CHINESE_LEANS)}
# The lean that two consecutive classes add, in either order: 亏损收窄 is good news.
# These may exceed the limit for English roles, since Chinese words have small weights and no pairs.
CHINESE_ROLE_PAIRS = (
    (("bad quantity", "bad thing"), ("up", "far up"), -127),
    (("bad quantity",), ("down", "far down"), 180),
    (("bad thing",), ("stop",), 127),
    (("bad thing",), ("down", "far down"), 250),
)

Fields = dict[str, object]
Table = dict[tuple[str, ...], Fields]


def quantise(weights: Floats, unit: float, limit: int) -> Integers:
    return np.asarray(np.clip(np.rint(weights / unit), -limit, limit), np.int64)


def english_entries(words: Words, weights: Weights, gate: Gate) -> Table:
    lanes = quantise(weights.words, UNIT, WORD_WEIGHT_MAX)
    finance = quantise(gate.words, FINANCE_UNIT, np.iinfo(np.int8).max)
    return {
        (term,): {
            "language": ENGLISH_WORD_EVIDENCE * (len(term) > SHORT_WORD and not words.is_name[i]),
            "finance": finance[i],
            "weights": lanes[i],
            "left_key": words.left_keys[i],
            "right_key": words.right_keys[i],
            "role": words.roles[i],
            "negates": NEGATION_REACH * words.negates[i],
            "keeps_negation": 0 if words.roles[i] in CLAUSE_ROLES else 0xFF,
        }
        for i, term in enumerate(words.terms)
        if term
    }


def chinese_entries() -> Table:
    traditional = opencc.OpenCC("s2t")
    table: Table = {}
    for name, listed in read_classes("chinese.txt").items():
        lean = CHINESE_LEANS[name]
        for word in listed:
            for spelling in (word, traditional.convert(word)):
                table[tuple(spelling)] = {
                    "language": CHINESE_WORD_EVIDENCE,
                    "weights": (lean, abs(lean) // 4) * 2,
                    "role": CHINESE_ROLES[name] if lean else 0,
                    "negates": NEGATION_REACH * (name == "negator"),
                }
    return table


def role_weights(weights: Weights) -> Integers:
    table = quantise(weights.roles, UNIT, WORD_WEIGHT_MAX // 2).reshape(ROLE_COUNT, ROLE_COUNT, -1)
    for firsts, seconds, lean in CHINESE_ROLE_PAIRS:
        for first, second in product(firsts, seconds):
            one, other = CHINESE_ROLES[first], CHINESE_ROLES[second]
            table[one, other] = table[other, one] = (lean, 0) * 2
    return table


def hash_of(phrase: tuple[str, ...]) -> int:
    value = 0
    for term in phrase:
        value = (value * GOLDEN_RATIO + xxhash.xxh3_64_intdigest(term.encode())) & 0xFFFFFFFF
    return value


def hash_table(table: Table) -> tuple[bytes, bytes]:
    """The phrase filter and the slots. Common words go in first, to get their home slots."""
    entries: dict[int, Fields] = defaultdict(dict)
    phrase_filter = np.zeros(FILTER_BITS, bool)
    for phrase, fields in table.items():
        entries[hash_of(phrase)].update({"keeps_negation": 0xFF, "is_entry": 1} | fields)
        for length in range(1, len(phrase)):
            entries[hash_of(phrase[:length])]["prefix"] = 1
            phrase_filter[hash_of(phrase[:2]) % FILTER_BITS] = True
    slots = np.zeros(int(len(entries) * SLOTS_PER_ENTRY), ENTRY)
    for value, fields in entries.items():
        slot = value * len(slots) >> 32
        while slots["hash"][slot]:
            slot = (slot + 1) % len(slots)
        for name, field in (fields | {"hash": value}).items():
            slots[name][slot] = field
    return np.packbits(phrase_filter, bitorder="little").tobytes(), slots.tobytes()


def serialise(words: Words, weights: Weights, gate: Gate) -> bytes:
    table = english_entries(words, weights, gate) | chinese_entries()
    for evidence, listed in read_classes("languages.txt").items():
        for term in listed:
            table.setdefault((term,), {})["language"] = int(evidence)
    phrase_filter, slots = hash_table(table)
    scalars = (UNIT, LENGTH_PADDING, FINANCE_UNIT, gate.bias, *weights.biases[0], *NEGATED)
    body = (
        struct.pack(f"<I{len(scalars)}f", len(slots) // ENTRY.itemsize, *scalars)
        + role_weights(weights).astype("<i2").tobytes()
        + quantise(weights.pairs, UNIT, WORD_WEIGHT_MAX // 2).astype("<i2").tobytes()
        + phrase_filter
        + slots
    )
    return struct.pack("<I", xxhash.xxh32_intdigest(body)) + body
