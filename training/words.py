"""The English vocabulary, and what is known of each word before any label is seen."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import xxhash
from scipy import sparse
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from corpus import CAPITAL_MARK, read_classes
from layout import Floats, Integers
from meanings import cooccurrence, encode, ridge_predict, token_vectors

VOCABULARY_SIZE = 38_000
# A name has at most this many lower-case uses for each capitalised one.
NAME_LOWER_CASE_SHARE = 0.1
VADER_SCALE = 4
CLASS_LEANS = {"very positive": 1.5, "positive": 1, "negative": -1, "very negative": -1.5}
# An unlisted word gets a role if its VADER score plus twice its predicted lean is beyond ± this.
CLEAR_LEAN = 0.8

# Only the commonest words appear in pairs as themselves. A rarer word with a role appears as that
# role, so that "shares crater" learns from "shares tumble".
PAIRED_WORDS = 1_500
PAIRED_WORDS_WITH_ROLES = 500

# The prior standard deviation of a word's own weight is BASE_SPREAD, plus LISTED_SPREAD if the word
# is in the lexicon, plus its predicted strength.
BASE_SPREAD = 0.65
LISTED_SPREAD = 0.5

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
    listed: Floats  # a column for each class of the lexicon, then estimates of lean and strength
    prior_spread: Floats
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


def pair_names(terms: list[str], roles: Integers, is_word: Floats) -> list[str]:
    """The name under which each term appears in pairs, or "" if it appears in none."""
    names = []
    for rank, (term, role) in enumerate(zip(terms, roles, strict=True)):
        has_class = role and ROLES[role] not in UNINFLECTED
        is_common = rank < (PAIRED_WORDS_WITH_ROLES if has_class else PAIRED_WORDS)
        name = term if is_common else f"<{role}>" if role else ""
        names.append(name if is_word[rank] else "")
    return names


def pair_keys(names: list[str], seed: int) -> Integers:
    """Odd 16-bit keys, whose products are spread evenly over the odd numbers; 0 if unpaired."""
    return np.array(
        [xxhash.xxh32_intdigest(name.encode(), seed) & 0xFFFF | 1 if name else 0 for name in names]
    )


def occurrences(terms: list[str], stories: list[set[str]]) -> sparse.csr_array:
    """A row for each story, with 1 for each term in it."""
    numbers = {term: number for number, term in enumerate(terms)}
    rows = [sorted({numbers.get(term, 0) for term in story}) for story in stories]
    ends = np.cumsum([0, *map(len, rows)])
    cells = (np.ones(ends[-1], np.float32), np.concatenate(rows), ends)
    return sparse.csr_array(cells, (len(rows), len(terms)))


def choose_roles(members: dict[str, Floats], lean: Floats) -> Integers:
    """Takes each word's role from the lexicon, or else from its lean if that is clear enough."""
    conditions = [members[name] > 0 for name in ROLES[1:]] + [lean > CLEAR_LEAN, lean < -CLEAR_LEAN]
    roles = [*range(1, len(ROLES)), ROLES.index("positive"), ROLES.index("negative")]
    return np.select(conditions, roles)


def describe_words(spellings: Counter[str], stories: list[set[str]]) -> Words:
    classes = english_classes()
    vader = SentimentIntensityAnalyzer().lexicon
    in_lexicon = set().union(*classes.values())
    terms = choose_terms(spellings, in_lexicon | set(vader))
    is_word = np.array(
        [
            term in in_lexicon
            or spellings[term] > NAME_LOWER_CASE_SHARE * spellings[CAPITAL_MARK + term]
            for term in terms
        ],
        np.float32,
    )
    members = {
        name: np.array([term in words for term in terms], np.float32)
        for name, words in classes.items()
    }
    valence = np.array([2 * vader.get(term, 0) / VADER_SCALE for term in terms], np.float32)
    lean = valence
    for name, value in CLASS_LEANS.items():
        lean = np.where(members[name], value, lean)
    known = np.stack([lean, abs(lean)], axis=1)

    meanings = encode(terms)
    predicted = ridge_predict(known, np.hstack([meanings, token_vectors(terms)]), is_word)
    around = cooccurrence(known, occurrences(terms, stories), is_word)
    roles = choose_roles(members, (valence + 2 * predicted[:, 0]) * is_word)
    names = pair_names(terms, roles, is_word)
    is_listed = np.max([members[name] for name in classes if name not in UNINFLECTED], axis=0)
    return Words(
        terms=terms,
        is_name=1 - is_word,
        roles=roles,
        negates=members["negator"].astype(int),
        left_keys=pair_keys(names, seed=1),
        right_keys=pair_keys(names, seed=2),
        listed=np.column_stack([*members.values(), valence, abs(valence), predicted, around]),
        prior_spread=BASE_SPREAD + LISTED_SPREAD * is_listed + predicted[:, 1].clip(0),
        meanings=meanings,
    )
