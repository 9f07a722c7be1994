"""Writes a language's file of weights, as index/tone/weights.h lays it out."""

import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import xxhash

from student_integers import OFFSET, IntegerDense, IntegerHead, IntegerStudent
from student_network import ROW_FIRST_WORD, WEIGHT_UNIT, WIDTH
from student_words import KINDS, NEGATORS, Vocabulary

# These mirror index/tone/term_table.h.
STARTS_PHRASE, CONTINUES_PHRASE, HAS_TONE = 1, 2, 4
KIND_BITS = 5
GOLDEN_RATIO = 0x9E3779B97F4A7C15
DENSE_GROUP = 4
LOAD_FACTOR = 0.7


@dataclass
class Entry:
    row: int = 0
    kind: int = 0
    traits: int = 0
    evidence: int = 0


def run_tone_terms(command: list[str | Path], texts: Iterable[str]) -> list[str]:
    lines = "".join(text.replace("\n", " ").replace("\0", " ") + "\n" for text in texts)
    return (
        subprocess.check_output(command, input=lines.encode(errors="replace"))
        .decode()
        .split("\n")[:-1]
    )


def term_entries(vocabulary: Vocabulary, program: Path) -> dict[int, Entry]:
    rows = {word: row for row, word in enumerate(vocabulary.words, ROW_FIRST_WORD)}
    terms = list(vocabulary.kinds | vocabulary.evidence)
    entries: dict[int, Entry] = defaultdict(Entry)
    for term, line in zip(terms, run_tone_terms([program], terms), strict=True):
        pieces = list(map(int, line.split()))
        *prefixes, whole = accumulate(pieces, lambda a, b: (a * GOLDEN_RATIO + b) % 2**64)
        for prefix in prefixes:
            entries[prefix].traits |= STARTS_PHRASE
        if prefixes:
            entries[pieces[1]].traits |= CONTINUES_PHRASE
        entry = entries[whole]
        entry.evidence = vocabulary.evidence.get(term, entry.evidence)
        # Of the spellings that fold to one term, the commonest comes first.
        if not entry.kind:
            entry.row = rows.get(term, 0)
            entry.kind = KINDS.index(vocabulary.kinds.get(term, "absent"))
            entry.traits |= HAS_TONE * (term in vocabulary.has_tone)
    return entries


def term_slots(entries: dict[int, Entry]) -> list[bytes]:
    empty = bytes(8)
    slots = [empty] * int(len(entries) / LOAD_FACTOR)
    for term_hash, entry in entries.items():
        slot = (term_hash >> 32) * len(slots) >> 32
        while slots[slot] != empty:
            slot = (slot + 1) % len(slots)
        bits = entry.kind | entry.traits << KIND_BITS
        slots[slot] = struct.pack("<IHBb", term_hash % 2**32 | 1, entry.row, bits, entry.evidence)
    return slots


def dense_bytes(layer: IntegerDense) -> bytes:
    biases = layer.biases - OFFSET * layer.weights.sum(0) + WEIGHT_UNIT // 2
    grouped = layer.weights.reshape(-1, DENSE_GROUP, WIDTH).transpose(0, 2, 1)
    return bytes(biases.astype("<i4").tobytes() + grouped.astype("i1").tobytes())


def head_bytes(head: IntegerHead) -> bytes:
    return dense_bytes(head.hidden) + head.output.astype("<i2").tobytes()


def serialise(student: IntegerStudent, vocabulary: Vocabulary, program: Path) -> bytes:
    slots = term_slots(term_entries(vocabulary, program))
    heads = (student.sentence_head, student.target_head)
    layers = [student.convolution, *(layer for block in student.blocks for layer in block)]
    before = b"".join([*map(dense_bytes, layers), *map(head_bytes, heads)])
    before += student.scores.astype("i1").tobytes()
    negator = ROW_FIRST_WORD + vocabulary.words.index(NEGATORS[vocabulary.language])
    fields = (*(head.bias for head in heads), len(student.rows), len(slots), negator)
    after = struct.pack("<2i3I36x", *fields) + student.rows.astype("i1").tobytes() + b"".join(slots)
    return before + struct.pack("<Q", xxhash.xxh3_64_intdigest(before + after)) + after
