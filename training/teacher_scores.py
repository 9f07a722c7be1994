"""Chooses the texts from which the student learns, and has the teacher score them."""

import random
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from labels import Example
from news import Sentence, reference
from teacher import Scored, Teacher
from variants import recombined, reworded

TEXTS_IN_FILE = 10_000
# So many of the texts are variants. The Chinese news has nothing on companies.
RECOMBINED_SHARE = {"english": 0.17, "chinese": 0.5}
REWORDED_SHARE = {"english": 0.23, "chinese": 0.0}
NEWS_SEEDS = {"english": 60_000, "chinese": 0}  # These are varied, as the labelled texts are.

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


def choose(
    teacher: Teacher, examples: Sequence[Example], sentences: dict[str, Sentence], count: int
) -> list[str]:
    """The labelled texts, variants, and news. None is held out or for development."""
    language = teacher.language
    withheld = {example.text for example in examples if example.is_development}
    labelled = [example.text for example in examples if example.text not in withheld]
    drawn = [s for s in sentences.values() if not s.is_held_out and s.text not in withheld]
    drawn.sort(key=lambda sentence: random.expovariate(weight(sentence)))
    news = [sentence.text for sentence in drawn]
    seeds = labelled + news[: NEWS_SEEDS[language]]
    chosen = [
        *labelled,
        *islice(recombined(seeds), int(RECOMBINED_SHARE[language] * count)),
        *islice(reworded(seeds, teacher), int(REWORDED_SHARE[language] * count)),
        *news,
    ]
    return [text for text in dict.fromkeys(chosen) if text not in withheld][:count]


def write_scores(scored: Sequence[Scored], path: Path) -> None:
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez(
            file,
            z=[each.z for each in scored],
            word_ends=np.cumsum([len(each.words) for each in scored]),
            words=np.concatenate([each.words for each in scored]),
            states=[each.state for each in scored],
        )
    unfinished.rename(path)


def read_scores(texts: Sequence[str], path: Path) -> list[Scored]:
    with np.load(path) as file:
        words = np.split(file["words"], file["word_ends"][:-1])
        return list(map(Scored, texts, file["z"].tolist(), words, file["states"]))


def score_all(teacher: Teacher, texts: Sequence[str], folder: Path) -> list[Scored]:
    """Keeps the scores in several files, and passes over those that an earlier run finished."""
    scored = []
    for first in range(0, len(texts), TEXTS_IN_FILE):
        part = texts[first : first + TEXTS_IN_FILE]
        # The name depends on the texts, so that a file is never taken for that of other texts.
        path = folder / f"{teacher.language}-{reference(repr(part))}.npz"
        if not path.exists():
            write_scores(teacher.score(part), path)
        scored += read_scores(part, path)
        print(f"scored {len(scored)} of {len(texts)}", flush=True)
    return scored
