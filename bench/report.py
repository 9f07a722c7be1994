"""The results as Markdown: tables as they are measured, then each figure by its target."""

from collections.abc import Iterable, Sequence
from typing import TextIO

from workspace import MEGABYTE


def figure(value: float) -> str:
    """Three significant digits, or more rather than an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3):
        if abs(seconds) >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e6)} µs"


def megabytes(size: float) -> str:
    return f"{figure(size / MEGABYTE)} MB"


class Report:
    def __init__(self, copy: TextIO) -> None:
        self.copy = copy
        self.targets: list[list[str]] = []
        self.faults: list[str] = []

    def say(self, text: str) -> None:
        print(text, end="\n\n", flush=True)
        print(text, end="\n\n", flush=True, file=self.copy)

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        cells = [header, *rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = (" | ".join(map(str.ljust, row, widths)) for row in cells)
        self.say(f"### {title}\n\n" + "\n".join(f"| {line} |" for line in lines))

    def at_least(self, name: str, corpus: str, value: float, target: float, unit: str) -> None:
        self.add(name, corpus, f"{figure(value)}{unit}", f"≥ {target:,g}{unit}", value >= target)

    def at_most(self, name: str, corpus: str, value: float, target: float, unit: str) -> None:
        self.add(name, corpus, f"{figure(value)}{unit}", f"≤ {target:,g}{unit}", value <= target)

    def add(self, name: str, corpus: str, value: str, target: str, met: bool) -> None:
        self.targets.append([name, corpus, value, target, "met" if met else "MISSED"])

    def fault(self, text: str) -> None:
        """A wrong answer, or a part that could not run. A missed target is no fault."""
        self.faults.append(text)
        self.say(f"FAULT: {text}")

    def finish(self) -> None:
        names = [row[0] for row in self.targets]
        rows = sorted(self.targets, key=lambda row: names.index(row[0]))
        self.table("Targets", ["Measure", "Corpus", "Measured", "Target", ""], rows)
        met = sum(row[-1] == "met" for row in rows)
        self.say(f"{met} of {len(rows)} targets met; {len(self.faults)} faults.")
