"""Chooses the student's words, and finds from the news which of them are names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

# These are in the order of TermKind in index/tone/term_table.h.
KINDS = (
    *("absent", "name", "likely name", "name part", "word", "never name", "minor", "negator"),
    *("month", "currency", "percent", *(f"scale {exponent}" for exponent in range(13))),
)
CLASS_GRADES = {"very negative": -2, "negative": -1, "positive": 1, "very positive": 2}
NEGATORS = {"english": "not", "chinese": "不"}

ENGLISH_WORDS = 46_000
ENGLISH_NAMES = 30_000
NAME_PHRASES = 6_000
CHINESE_CHARACTERS = 5_000
CHINESE_WORDS = 19_000
CHINESE_NAMES = 8_000

# A word's kind follows from the share of its uses within sentences that have a capital. For a
# likely name only the uses with no other capital beside them count, so "National" is none.
NAME_SHARE = 0.96
LIKELY_NAME_SHARE = 0.6
NAME_PART_SHARE = 0.15
PHRASE_USES = 3
PHRASE_CAPITALS = 8  # A phrase is a name if it has capitals this many times as often as not.
TEXT_WEIGHT = 200  # One use in our own texts counts as this many in jieba's word list.

# The evidence for English of a word that languages.txt does not list.
COMMON_WORDS = 15_000
COMMON_EVIDENCE = 3
RARE_EVIDENCE = 2
SHARED_EVIDENCE = 1
# French and Spanish spell most words with these endings as English does.
SHARED_ENDING = re.compile(r"...(?:[st]ion|[ai]ble|[ae]nce|[ae]nt|age|ure|al|que)s?$")
SHORT_WORD = 2  # Words this short occur in most languages.

WORD = re.compile(r"\b[A-Za-z][A-Za-z0-9]*\b")
WITHIN_SENTENCE = re.compile(r"(?<=[\w,][ -])[A-Za-z][A-Za-z0-9]*\b")
LONE_CAPITAL = re.compile(r"\b[a-z]+,? ([A-Z][A-Za-z0-9]*)\b(?! [A-Z])")
CAPITALISED_RUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: (?:of )?[A-Z][a-z]+){1,2}\b(?! [A-Z])")
ENGLISH = re.compile(r"\b(?:the|and|of|to|for|with|on|at|is|from|by)\b")
LOWER_CASE_WORD = re.compile(r" (?!with|from|over|into|amid)[a-z]{4}")
CAPITALISED_WORD = re.compile(r" [A-Z]")
HAN = re.compile(r"[\u4e00-\u9fff]+")


@dataclass
class Vocabulary:
    language: str
    words: list[str]  # These have an embedding each, and the commonest come first.
    kinds: dict[str, str]  # of the words and of the names
    classes: dict[str, set[str]]
    evidence: dict[str, int] = field(default_factory=dict)
    has_tone: set[str] = field(default_factory=set)


def read_headings(name: str) -> dict[str, list[str]]:
    """The words under each [heading] of a file in lexicons/."""
    headings: dict[str, list[str]] = {}
    words: list[str] = []
    for line in (Path(__file__).parent / "lexicons" / f"{name}.txt").read_text("utf-8").split("\n"):
        if line.startswith("["):
            words = headings.setdefault(line.strip("[]"), [])
        elif not line.startswith("#"):
            words += (word.replace("_", " ") for word in line.split())
    return headings


def heading_by_word(name: str) -> dict[str, str]:
    return {word: heading for heading, words in read_headings(name).items() for word in words}


def inflections(word: str) -> set[str]:
    stem = word.removesuffix("e")
    forms = {word, word + "s", word + "ly", stem + "ed", stem + "ing"}
    if word.endswith(("s", "x", "ch", "sh")):
        forms.add(word + "es")
    if word.endswith("y"):
        forms |= {word[:-1] + ending for ending in ("ies", "ied", "ily")}
    return forms | {word + word[-1] + ending for ending in ("ed", "ing")}


def is_sentence_case(text: str) -> bool:
    capitals = len(CAPITALISED_WORD.findall(text))
    return bool(ENGLISH.search(text)) and 2 * len(LOWER_CASE_WORD.findall(text)) > capitals


def by_term(spellings: Iterable[tuple[str, int]]) -> Counter[str]:
    terms: Counter[str] = Counter()
    for spelling, count in spellings:
        terms[spelling.lower()] += count
    return terms


def kind_by_spelling(lower: float, capital: int, lone_capital: int) -> str:
    if capital > NAME_SHARE * (capital + lower):
        return "name"
    if lone_capital > LIKELY_NAME_SHARE * (lone_capital + lower):
        return "likely name"
    return "name part" if capital > NAME_PART_SHARE * (capital + lower) else "word"


def name_phrases(prose: str, kinds: dict[str, str], barred: set[str]) -> list[str]:
    """Names such as "General Motors", which hold ordinary words. Title Case would hide them."""
    runs = by_term(Counter(CAPITALISED_RUN.findall(prose)).items())
    candidates = {
        tuple(words): count
        for run, count in runs.most_common()
        if count >= PHRASE_USES and not barred.intersection(words := run.split())
        if kinds.get(words[0]) != "minor"
        if any(kinds.get(word) in {"word", "name part", "month"} for word in words)
    }
    firsts = {words[0] for words in candidates}
    words = WORD.findall(prose)
    in_lower_case = Counter(
        phrase
        for start, word in enumerate(words)
        if word in firsts
        for length in (2, 3, 4)
        if (phrase := tuple(words[start : start + length])) in candidates
    )
    names = (
        run for run, count in candidates.items() if count > PHRASE_CAPITALS * in_lower_case[run]
    )
    return [" ".join(run) for run in names][:NAME_PHRASES]


def english_evidence(word: str, rank: int) -> int:
    if SHARED_ENDING.search(word):
        return SHARED_EVIDENCE
    return COMMON_EVIDENCE if rank < COMMON_WORDS else RARE_EVIDENCE


def english_vocabulary(texts: Sequence[str], dictionary: set[str]) -> Vocabulary:
    """`dictionary` has further words in lower case, which the texts may lack."""
    listed = read_headings("english")
    classes = {name: set().union(*map(inflections, words)) for name, words in listed.items()}
    has_tone = set().union(*classes.values())
    bad = classes["negative"] | classes["very negative"]
    dictionary = dictionary.union(*listed.values())

    prose = "\n".join(filter(is_sentence_case, texts))
    spellings = Counter(WITHIN_SENTENCE.findall(prose))
    lower = Counter({word: count for word, count in spellings.items() if word.islower()})
    lower.update(sorted(dictionary))
    capital = by_term(item for item in spellings.items() if not item[0].islower())
    lone = by_term(Counter(LONE_CAPITAL.findall(prose)).items())
    kinds = {
        word: kind_by_spelling(lower[word], capital[word], lone[word]) for word in lower + capital
    }
    for word in has_tone & lower.keys():
        if word in dictionary or kinds[word] != "name":
            kinds[word] = "word" if word in bad or kinds[word] == "word" else "name part"
    given = heading_by_word("english-kinds")
    kinds |= given

    ranked = sorted(
        kinds, key=lambda word: (word not in given, -lower[word], word not in dictionary)
    )
    words = [word for word in ranked if kinds[word] != "name"][:ENGLISH_WORDS]
    names = [word for word, _ in capital.most_common() if kinds[word] == "name"][:ENGLISH_NAMES]
    barred = bad | {word for word, kind in given.items() if kind == "never name"}
    names += name_phrases(prose, kinds, barred)
    evidence = {
        word: english_evidence(word, rank)
        for rank, word in enumerate(words)
        if len(word) > SHORT_WORD and (word in dictionary or lower[word] > 1)
    }
    kinds = dict.fromkeys(names, "name") | {word: kinds[word] for word in words} | given
    return Vocabulary("english", words, kinds, classes, evidence, has_tone)


def chinese_vocabulary(texts: Sequence[str]) -> Vocabulary:
    classes = {name: set(words) for name, words in read_headings("chinese").items()}
    has_tone = set().union(*(words for name, words in classes.items() if name != "neutral"))
    given = dict.fromkeys(sorted(set().union(*classes.values())), "word")
    given |= heading_by_word("chinese-kinds")
    uses = Counter(
        run[start : start + length]
        for run in HAN.findall("\n".join(texts))
        for length in (1, 2, 3, 4)
        for start in range(len(run) - length + 1)
    )
    characters, words, names = Counter[str](), Counter[str](), Counter[str]()
    for line in (resources.files("jieba") / "dict.txt").read_text("utf-8").splitlines():
        word, frequency, tag = line.split()
        if word in given or not HAN.fullmatch(word):
            continue
        # A longer word would hide one whose class is known. Short names are too often mistagged.
        parts = {word[start : start + length] for length in (2, 3) for start in range(len(word))}
        if len(word) > SHORT_WORD and parts & has_tone:
            continue
        is_name = tag in {"nr", "nrt", "ns", "nt"} and len(word) > SHORT_WORD
        group = characters if len(word) == 1 else names if is_name else words
        group[word] = int(frequency) + TEXT_WEIGHT * uses[word]
    chosen = Counter(
        dict(characters.most_common(CHINESE_CHARACTERS) + words.most_common(CHINESE_WORDS))
    )
    kinds = given | {word: "word" for word, _ in chosen.most_common()}
    kinds |= {name: "name" for name, _ in names.most_common(CHINESE_NAMES)}
    embedded = [word for word, kind in kinds.items() if kind != "name"]
    return Vocabulary("chinese", embedded, kinds, classes, {}, has_tone)


def choose_vocabulary(language: str, texts: Sequence[str], dictionary: set[str]) -> Vocabulary:
    is_english = language == "english"
    vocabulary = english_vocabulary(texts, dictionary) if is_english else chinese_vocabulary(texts)
    for word, evidence in heading_by_word("languages").items():
        if word.isascii() == is_english:
            vocabulary.evidence[word] = int(evidence)
    return vocabulary
