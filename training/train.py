"""Trains the tone model: tunes a teacher on the labels, and distils it into the product's network.

docs/tone.md has the commands. The teacher and its scores are kept in the work folder, so a run that
was stopped resumes. Empty that folder after changing the labels.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import torch

from labels import Example, read_examples
from news import read_sentences
from student import ROOT, distil
from teacher import Teacher
from teacher_integers import quantise
from teacher_scores import choose, score_all
from teacher_tuning import Scale, tune

SCORED_TEXTS = {"english": 485_000, "chinese": 50_000}
CALIBRATION_TEXTS = 150
LAST_RATES = (0.6, 0.0)  # The share of the learning rate that is left after each pass.


def tuned_teacher(language: str, examples: Sequence[Example], work: Path) -> Teacher:
    teacher, path = Teacher(language), work / f"{language}-teacher.pt"
    if path.exists():
        teacher.load_state_dict(torch.load(path))
        return teacher
    scale = Scale()
    for last_rate in LAST_RATES:
        tune(teacher, scale, [each for each in examples if not each.is_development], last_rate)
    torch.save(teacher.state_dict(), path.with_suffix(".part"))
    path.with_suffix(".part").rename(path)
    return teacher


def train(language: str, data: Path, work: Path, program: Path) -> None:
    sentences = read_sentences(data, language)
    examples = read_examples(data, language, sentences)
    random.seed(0)
    torch.manual_seed(0)
    teacher = tuned_teacher(language, examples, work).eval()
    random.seed(0)  # A resumed run draws the same texts.
    texts = choose(teacher, examples, sentences, SCORED_TEXTS[language])
    quantise(teacher, random.sample(texts, CALIBRATION_TEXTS))
    scored = score_all(teacher, texts, work)
    news = [sentence.text for sentence in sentences.values() if not sentence.is_held_out]
    distil(teacher, news=news, scored=scored, examples=examples, program=program)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tone/ and news/")
    parser.add_argument("--work", type=Path, default=ROOT / "build/training")
    parser.add_argument("--terms", type=Path, default=ROOT / "build/index/tone_terms")
    parser.add_argument("--language", choices=SCORED_TEXTS, help="by default, both")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for language in [options.language] if options.language else SCORED_TEXTS:
        train(language, options.data, options.work, options.terms)


if __name__ == "__main__":
    main()
