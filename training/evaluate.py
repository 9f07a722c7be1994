"""Scores `tidings tone`, and VADER beside it, on the `test` rows of a data folder."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import mean
from typing import Any

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from corpus import NEWS_SETS, macro_f1, read_set

VADER_NEUTRAL = 0.05  # the cut that VADER's authors give


def tidings_tones(binary: Path, texts: list[str]) -> list[dict[str, Any]]:
    lines = "".join(text + "\n" for text in texts)
    output = subprocess.check_output([binary, "tone", "--format", "json"], input=lines.encode())
    return [json.loads(line) for line in output.splitlines()]


def vader_labels(texts: list[str]) -> list[str | None]:
    vader = SentimentIntensityAnalyzer()
    scores = [vader.polarity_scores(text)["compound"] for text in texts]
    return ["neu" if abs(s) < VADER_NEUTRAL else "neg" if s < 0 else "pos" for s in scores]


def report_english(data: Path, binary: Path) -> None:
    print(f"{'macro-F1':18}{'texts':>8}{'unjudged':>10}{'Tidings':>9}{'VADER':>8}")
    ours, theirs = [], []
    for name in NEWS_SETS:
        rows = [row for row in read_set(data, name, "test") if row.is_unanimous]
        texts, truths = [row.text for row in rows], [row.labels[0] for row in rows]
        answers = [tone["label"] for tone in tidings_tones(binary, texts)]
        ours.append(macro_f1(truths, answers))
        theirs.append(macro_f1(truths, vader_labels(texts)))
        print(f"{name:18}{len(rows):8}{answers.count(None):10}{ours[-1]:9.3f}{theirs[-1]:8.3f}")
    print(f"{'mean':36}{mean(ours):9.3f}{mean(theirs):8.3f}")


def report_chinese(data: Path, binary: Path) -> None:
    rows = read_set(data, "chinese-titles", "test")
    tones = tidings_tones(binary, [row.text for row in rows])
    signed = [
        (tone["score"] or 0) * (1 if row.labels[0] == "pos" else -1)
        for row, tone in zip(rows, tones, strict=True)
    ]
    right, wrong = mean(score > 0 for score in signed), mean(score < 0 for score in signed)
    print(f"chinese-titles: {len(rows)} texts, right sign {right:.1%}, wrong sign {wrong:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tone/")
    parser.add_argument("--binary", type=Path, default=Path("build/tidings"))
    options = parser.parse_args()
    report_english(options.data, options.binary)
    report_chinese(options.data, options.binary)


if __name__ == "__main__":
    main()
