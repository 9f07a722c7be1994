"""The English vocabulary, and what is known of each word before any label is seen."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import onnxruntime
import xxhash
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from corpus import CAPITAL_MARK, read_classes
from layout import Floats, Integers

ENCODER = "Xenova/all-MiniLM-L6-v2"
ENCODER_BATCH = 256
VOCABULARY_SIZE = 38_000
NAME_SMALL_SHARE = 0.1  # a term that is spelled small less often than this is a name
PAIRED_WORDS = 3_000  # only the commonest words take part in pairs
VADER_SCALE = 4

# A word in several classes takes the first as its role.
ROLES = (
    *("", "clause", "contrast", "up", "down", "beat", "miss", "bad quantity", "good quantity"),
    *("stop", "very negative", "negative", "very positive", "positive"),
)
UNINFLECTED = ("negator", "clause", "contrast")


@dataclass(frozen=True)
class Words:
    """Arrays by word. Word 0 stands for every term that is not listed."""

    terms: list[str]
    is_name: Floats
    roles: Integers
    negates: Integers
    left_keys: Integers
    right_keys: Integers
    listed: Floats  # a column for each class of the lexicon, then VADER's score and its size
    meanings: Floats  # from a pretrained encoder, so that a word learns from words like it


def inflections(word: str) -> set[str]:
    stem = word.removesuffix("e")
    forms = {word, word + "s", word + "ly", stem + "ed", stem + "ing"}
    if word.endswith(("s", "x", "ch", "sh")):
        forms.add(word + "es")
    if word.endswith("y"):
        forms |= {word[:-1] + ending for ending in ("ies", "ied", "ily")}
    return forms | {word + word[-1] + ending for ending in ("ed", "ing")}


def english_classes() -> dict[str, set[str]]:
    return {
        name: set(words) if name in UNINFLECTED else set().union(*map(inflections, words))
        for name, words in read_classes("english.txt").items()
    }


def choose_terms(spellings: Counter[str], wanted: set[str]) -> list[str]:
    """The commonest terms and any wanted one that occurs at all, by falling frequency."""
    counts: Counter[str] = Counter()
    for spelling, count in spellings.items():
        if spelling.isascii() or not spelling.removeprefix(CAPITAL_MARK).isalnum():
            counts[spelling.removeprefix(CAPITAL_MARK)] += count
    ranked = sorted(counts, key=lambda term: (-counts[term], term))
    kept = set(sorted(ranked, key=lambda term: term not in wanted)[:VOCABULARY_SIZE])
    return ["", *(term for term in ranked if term in kept)]


def encode(terms: list[str]) -> Floats:
    """Each term's embedding, centred, of about unit length."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"), options)
    encoded = [tokenizer.encode(term).ids for term in terms]
    vectors: dict[int, Floats] = {}
    for length in set(map(len, encoded)):
        rows = [row for row, ids in enumerate(encoded) if len(ids) == length]
        for start in range(0, len(rows), ENCODER_BATCH):
            batch = rows[start : start + ENCODER_BATCH]
            ids = np.array([encoded[row] for row in batch])
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors.update(zip(batch, session.run(None, inputs)[0].mean(axis=1), strict=True))
    matrix = np.array([vectors[row] for row in range(len(terms))])
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.asarray(matrix - matrix.mean(axis=0))


def pair_keys(terms: list[str], is_paired: list[bool], seed: int) -> Integers:
    """Odd 16-bit keys, whose products are spread evenly over the odd numbers; 0 if unpaired."""
    keys = [xxhash.xxh32_intdigest(term.encode(), seed) & 0xFFFF | 1 for term in terms]
    return np.where(is_paired, keys, 0)


def describe_words(spellings: Counter[str]) -> Words:
    classes = english_classes()
    vader = SentimentIntensityAnalyzer().lexicon
    in_lexicon = set().union(*classes.values())
    terms = choose_terms(spellings, in_lexicon | set(vader))
    is_name = [
        term not in in_lexicon
        and spellings[term] <= NAME_SMALL_SHARE * spellings[CAPITAL_MARK + term]
        for term in terms
    ]
    is_paired = [rank < PAIRED_WORDS and not name for rank, name in enumerate(is_name)]
    valence = np.array([vader.get(term, 0) / VADER_SCALE for term in terms])
    members = [[term in words for term in terms] for words in classes.values()]
    roles = [
        next((role for role, name in enumerate(ROLES) if term in classes.get(name, ())), 0)
        for term in terms
    ]
    return Words(
        terms=terms,
        is_name=np.array(is_name, np.float32),
        roles=np.array(roles),
        negates=np.array([term in classes["negator"] for term in terms], int),
        left_keys=pair_keys(terms, is_paired, seed=1),
        right_keys=pair_keys(terms, is_paired, seed=2),
        listed=np.array([*members, 2 * valence, 2 * abs(valence)], np.float32).T,
        meanings=encode(terms),
    )
