"""Trains the tone model on the `train` rows of a data folder. docs/tone.md has the commands."""

import argparse
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from composed import compose
from corpus import NEWS_SETS, TRAINING_SETS, Analyser, Labelled, macro_f1, read_news, read_set
from export import serialise
from fit import extract, fit, predict
from words import Words, describe_words

ROOT = Path(__file__).resolve().parent.parent
ARTICLE_STEP = 4  # of the long articles, every fourth is enough to count words


def learn_words(data: Path, texts: list[str], analyser: Analyser) -> Words:
    headlines = read_news(data, "headlines")
    news = headlines + read_news(data, "articles", ARTICLE_STEP)
    spellings = analyser.count_spellings([*texts, *chain.from_iterable(news)])
    distinct = analyser.sentences(f"{title} . {body}" for title, body in dict(headlines).items())
    return describe_words(spellings, [set(chain.from_iterable(story)) for story in distinct])


def score_held_out(
    rows: list[Labelled], is_unseen: Callable[[Labelled], bool], analyser: Analyser, words: Words
) -> dict[str, float]:
    """Fits without the rows that `is_unseen` selects, and returns each set's macro-F1 on them."""
    seen = [row for row in rows if not is_unseen(row)]
    weights, gate = fit(extract(analyser.sentences(row.text for row in seen), words), seen, words)
    scores = {}
    for name in NEWS_SETS:
        unseen = [row for row in rows if row.source == name and row.is_unanimous and is_unseen(row)]
        if unseen:
            features = extract(analyser.sentences(row.text for row in unseen), words)
            answers = predict(features, weights, gate)
            scores[name] = macro_f1([row.labels[0] for row in unseen], [*answers])
    return scores


def validate(rows: list[Labelled], analyser: Analyser, words: Words) -> None:
    held_out = score_held_out(rows, lambda row: row.is_held_out, analyser, words)
    print(f"{'macro-F1':18}{'rows held out':>15}{'set left out':>15}")
    for name in NEWS_SETS:
        members = {row for row in rows if row.source == name}
        left_out = score_held_out(rows, members.__contains__, analyser, words)
        print(f"{name:18}{held_out[name]:15.3f}{left_out[name]:15.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tone/ and news/")
    parser.add_argument("--terms", type=Path, default=ROOT / "build/index/tone_terms")
    parser.add_argument("--output", type=Path, default=ROOT / "index/tone/weights.bin")
    parser.add_argument("--validate", action="store_true", help="measure, and write nothing")
    options = parser.parse_args()

    analyser = Analyser(options.terms)
    rows = [row for name in TRAINING_SETS for row in read_set(options.data, name, "train")]
    words = learn_words(options.data, [row.text for row in rows], analyser)
    rows += compose(words)
    texts = [row.text for row in rows]
    if options.validate:
        validate(rows, analyser, words)
    else:
        weights, gate = fit(extract(analyser.sentences(texts), words), rows, words)
        options.output.write_bytes(serialise(words, weights, gate))


if __name__ == "__main__":
    main()
