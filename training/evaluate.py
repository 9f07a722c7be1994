"""Scores `tidings tone` on the public `test` rows and on the held-out labels."""

import argparse
import json
import random
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from labels import PUBLIC_SETS, SIGNS, TARGETED_SETS, Example, macro_f1, read_news, read_public
from news import read_sentences

SOME_LINES_REFUSED = 3  # A target that is only part of a word gets a null, which counts as wrong.
SWAPPED_TEXTS = 1000
NAMES = {
    "newsmtsc": ("Trump", "Obama", "Clinton", "Putin", "Modi", "Merkel", "Sanders", "Okafor"),
    "sentfin": ("Apple", "Shell", "Meta", "Tesla", "Boeing", "Enron", "Nokia", "Norvane"),
}
GROUPS = ("Democrats", "Republicans", "Russia", "Ukraine", "Israel", "Iran", "China", "Norway")


@dataclass(frozen=True)
class Tone:
    score: float | None
    sign: int | None


@dataclass(frozen=True)
class Product:
    binary: Path

    def run(self, lines: Sequence[str], *options: str) -> list[Tone]:
        command = [str(self.binary), "tone", "--format", "json", *options]
        text = "\n".join([*lines, ""]).encode()
        done = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=False)
        if done.returncode != SOME_LINES_REFUSED:
            done.check_returncode()
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return [Tone(row["score"], SIGNS.get(row["label"])) for row in rows]

    def of_texts(self, texts: Sequence[str]) -> list[Tone]:
        return self.run(texts)

    def of_targets(self, pairs: Sequence[tuple[str, str]]) -> list[Tone]:
        return self.run([f"{target}\t{text}" for target, text in pairs], "--targets")


def sign(grade: int) -> int:
    return (grade > 0) - (grade < 0)


def report(name: str, grades: list[int], tones: list[Tone]) -> float:
    answers = [tone.sign for tone in tones]
    score = macro_f1([sign(grade) for grade in grades], answers)
    print(f"  {name:20}{len(grades):7} rows{answers.count(None):5} null   macro-F1 {score:.3f}")
    return score


def score_texts(product: Product, name: str, examples: Sequence[Example]) -> float:
    graded = [(example.grade, example.text) for example in examples if example.grade is not None]
    tones = product.of_texts([text for _, text in graded])
    return report(name, [grade for grade, _ in graded], tones)


def score_targets(product: Product, name: str, examples: Sequence[Example]) -> float:
    targets = [(target, example.text) for example in examples for target in example.targets]
    tones = product.of_targets([(text[each.start : each.end], text) for each, text in targets])
    return report(name, [each.grade for each, _ in targets], tones)


def report_name_shift(product: Product, examples: list[Example], names: Sequence[str]) -> None:
    """Puts each name in the place of a target, and compares the scores of every pair of names."""
    named = [example for example in examples if len(example.targets) == 1]
    chosen = random.Random(0).sample(named, SWAPPED_TEXTS)
    places = [(e.text[: e.targets[0].start], e.text[e.targets[0].end :]) for e in chosen]
    wholes, targeted = [], []
    for name in names:
        texts = [before + name + after for before, after in places]
        wholes.append(product.of_texts(texts))
        targeted.append(product.of_targets([(name, text) for text in texts]))
    for kind, tones in (("text", wholes), ("target", targeted)):
        shifts = [
            mean(abs((a.score or 0) - (b.score or 0)) for a, b in zip(one, other, strict=True))
            for number, one in enumerate(tones)
            for other in tones[:number]
        ]
        print(f"  {names[0] + ', ...':20}{kind:7} mean {mean(shifts):.4f}, worst {max(shifts):.4f}")


def report_chinese(product: Product, examples: list[Example]) -> None:
    tones = product.of_texts([example.text for example in examples])
    signed = [(t.score or 0) * (e.grade or 0) for e, t in zip(examples, tones, strict=True)]
    right, wrong = mean(score > 0 for score in signed), mean(score < 0 for score in signed)
    print(f"chinese-titles: {len(examples)} texts, right sign {right:.3f}, wrong {wrong:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tone/ and news/")
    parser.add_argument("--binary", type=Path, default=Path("build/tidings"))
    options = parser.parse_args()
    product = Product(options.binary)
    sets = {name: list(read_public(options.data, name, "test")) for name in PUBLIC_SETS}

    print("Whole texts")
    print(f"  mean {mean([score_texts(product, name, sets[name]) for name in PUBLIC_SETS]):.3f}")
    print("Targets")
    scores = [score_targets(product, name, sets[name]) for name in TARGETED_SETS]
    print(f"  mean {mean(scores):.3f}")
    mixed = [example for name in TARGETED_SETS for example in sets[name] if example.grade is None]
    score_targets(product, "that disagree", mixed)
    print("Held-out labels")
    held_out = read_news("english", read_sentences(options.data, "english"), held_out=True)
    score_texts(product, "whole texts", held_out)
    score_targets(product, "targets", held_out)
    print("Absolute shift between two names")
    for name, names in (*NAMES.items(), ("newsmtsc", GROUPS)):
        report_name_shift(product, sets[name], names)
    report_chinese(product, list(read_public(options.data, "chinese-titles", "test")))


if __name__ == "__main__":
    main()
