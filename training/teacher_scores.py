"""Chooses the texts from which the student learns, and has the teacher score them."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from labels import Example
from news import Sentence
from teacher import Teacher

TEXTS_IN_FILE = 5000
# So many of the texts are variants of labelled ones. The Chinese news has nothing on companies.
VARIANT_SHARE = {"english": 0.3, "chinese": 0.5}
REPLACED_WORDS = 0.3
CHINESE = re.compile(r"[\u3400-\u9fff]")

# How likely a sentence is to be drawn. Most of the news is political prose, and most of what users
# watch is not. A title also teaches more for each word that the teacher must read.
SECTION_WEIGHTS = {"business": 40.0, "general": 20.0, "health": 8.0}
OTHER_HEADLINES_WEIGHT = 3.0
ARTICLES_WEIGHT = 0.15
ECONOMIC_SECTIONS = {"economy_and_jobs", "trade", "banking_and_finance", "energy", "disaster"}
ECONOMIC_WEIGHT = 0.8
TITLE_FACTOR = {"headlines": 2.0, "articles": 60.0, "chinese": 4.0}


def weight(sentence: Sentence) -> float:
    if sentence.archive == "headlines":
        base = SECTION_WEIGHTS.get(sentence.section, OTHER_HEADLINES_WEIGHT)
    else:
        base = ECONOMIC_WEIGHT if sentence.section in ECONOMIC_SECTIONS else ARTICLES_WEIGHT
    return base * (TITLE_FACTOR[sentence.archive] if sentence.is_title else 1)


def units(text: str) -> list[str]:
    """The words of an English text, each with the space before it, or Chinese characters."""
    return list(text) if CHINESE.search(text) else [" " + word for word in text.split()]


def variants(texts: Sequence[str]) -> Iterator[str]:
    """Recombines texts without end, so that the student must tell which words matter.

    A text may go on as another does after the same word, and some of its words give way to others
    that have been seen between the same neighbours.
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


def choose(
    examples: Sequence[Example], sentences: dict[str, Sentence], language: str, count: int
) -> list[str]:
    """The labelled texts, variants of them, and news. None is held out or for development."""
    withheld = {example.text for example in examples if example.is_development}
    labelled = [example.text for example in examples if example.text not in withheld]
    chosen = dict.fromkeys(labelled)
    recombined = variants(labelled)
    while len(chosen) < len(labelled) + VARIANT_SHARE[language] * count:
        chosen[next(recombined)] = None
    news = [each for each in sentences.values() if not each.is_held_out]
    news.sort(key=lambda sentence: random.expovariate(weight(sentence)))
    chosen |= dict.fromkeys(sentence.text for sentence in news[:count])
    texts = [text for text in chosen if text not in withheld][:count]
    return random.sample(texts, len(texts))


def write_scores(teacher: Teacher, texts: Sequence[str], folder: Path, language: str) -> None:
    """Writes JSON Lines in several files, and passes over those that an earlier run finished."""
    for number, first in enumerate(range(0, len(texts), TEXTS_IN_FILE)):
        path = folder / f"{language}-{number:02}.jsonl"
        if path.exists():
            continue
        scored = teacher.score(texts[first : first + TEXTS_IN_FILE])
        unfinished = path.with_suffix(".part")
        unfinished.write_text("".join(json.dumps(asdict(each)) + "\n" for each in scored))
        unfinished.rename(path)
        print(f"scored {first + len(scored)} of {len(texts)}", flush=True)
