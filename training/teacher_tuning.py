"""Tunes the teacher on graded examples, by ordinal regression on one scale."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from labels import PUBLIC_SETS, Example, Target
from teacher import TUNING_PIECES, WORD, Pieces, Teacher, batches

ENCODER_RATE = 4e-5
HEAD_RATE = 5e-4
SCALE_RATE = 1e-3
WARM_UP_STEPS = 30
SHARPNESS = 3.5  # The slope of the logistic curve at a threshold, before each set's is learned.
SWAPPED_SHARE = 0.5  # So many texts get other names, lest the teacher learn who is liked.
TOPIC_WEIGHT = 0.3
LOWER_CASE_USES = 3  # A word that is written in lower case so often is taken for no name.
PRONOUNS = {"He", "She", "His", "Her", "I", "We", "They", "It", "The"}
FAR = 50.0  # This stands for infinity, whose gradient would be undefined.


class Scale(nn.Module):
    """The thresholds between grades. Each public set learns where its own "neutral" ends."""

    def __init__(self) -> None:
        super().__init__()
        self.shift = nn.Parameter(torch.zeros(len(PUBLIC_SETS), 2))
        self.log_sharpness = nn.Parameter(torch.zeros(len(PUBLIC_SETS)))

    def forward(self, source: str, grade: int, z: Tensor) -> Tensor:
        """The negative log-likelihood of a grade."""
        if source in PUBLIC_SETS:
            row = PUBLIC_SETS.index(source)
            cuts = [-FAR, self.shift[row, 0] - 0.5, self.shift[row, 1] + 0.5, FAR]
            low, high = cuts[grade + 1], cuts[grade + 2]
            slope = SHARPNESS * self.log_sharpness[row].exp()
        else:
            # The outer grades are bounded too, which keeps the scale from running away.
            low, high = grade - 0.5 - (grade < -1), grade + 0.5 + (grade > 1)
            slope = torch.tensor(SHARPNESS)
        return (
            nn.functional.softplus(slope * (low - z))
            + nn.functional.softplus(slope * (z - high))
            - torch.log1p(-torch.exp(slope * (low - high)))
        )


def is_name(text: str) -> bool:
    return not text[0].islower() and text not in PRONOUNS


def swap_names(example: Example, names: Sequence[str]) -> Example:
    text, position, targets = "", 0, []
    replacements: dict[str, str] = {}
    for target in sorted(example.targets, key=lambda each: each.start):
        if target.start < position:
            return example
        name = example.text[target.start : target.end]
        if is_name(name):
            name = replacements.setdefault(name, random.choice(names))
        text += example.text[position : target.start]
        targets.append(Target(len(text), len(text) + len(name), target.grade))
        text, position = text + name, target.end
    return Example(example.source, text + example.text[position:], example.grade, tuple(targets))


def with_swapped_names(examples: Sequence[Example]) -> list[Example]:
    names: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        spelled = (example.text[target.start : target.end] for target in example.targets)
        names[example.source] += filter(is_name, spelled)
    return [
        swap_names(example, names[example.source]) if random.random() < SWAPPED_SHARE else example
        for example in examples
    ]


def topic_pieces(example: Example, pieces: Pieces, common: Counter[str]) -> list[int]:
    """The pieces of words that are neither names nor targets. Their tone is the whole text's."""
    return [
        index
        for word in WORD.finditer(example.text)
        if common[word[0].lower()] >= LOWER_CASE_USES or word[0].islower()
        if not any(target.start <= word.start() < target.end for target in example.targets)
        for index in pieces.within(*word.span())
    ]


def example_loss(
    example: Example, pieces: Pieces, scores: tuple[Tensor, Tensor], scale: Scale
) -> Tensor:
    whole, parts = scores
    loss = whole * 0 if example.grade is None else scale(example.source, example.grade, whole)
    for target in example.targets:
        if inside := pieces.within(target.start, target.end):
            loss = loss + scale(example.source, target.grade, parts[inside].mean())
    return loss


def tune(teacher: Teacher, scale: Scale, examples: Sequence[Example], last_rate: float = 0) -> None:
    """Makes one pass over the examples. The learning rate falls to `last_rate` of its peak."""
    examples = with_swapped_names(examples)
    pieces = teacher.cut([example.text for example in examples])
    common = Counter(word for example in examples for word in WORD.findall(example.text))
    steps = batches(pieces, TUNING_PIECES)
    random.shuffle(steps)
    tuned = [parameter for parameter in teacher.encoder.parameters() if parameter.requires_grad]
    heads = [*teacher.whole_head.parameters(), *teacher.target_head.parameters()]
    groups = [(tuned, ENCODER_RATE), (heads, HEAD_RATE), (list(scale.parameters()), SCALE_RATE)]
    optimiser = torch.optim.AdamW([{"params": p, "lr": rate} for p, rate in groups], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / WARM_UP_STEPS, 1 - (1 - last_rate) * step / len(steps)),
    )
    for number, batch in enumerate(steps):
        wholes, parts = teacher([pieces[index] for index in batch])
        loss = torch.zeros(())
        for index, whole, part in zip(batch, wholes, parts, strict=True):
            loss = loss + example_loss(examples[index], pieces[index], (whole, part), scale)
            if topics := topic_pieces(examples[index], pieces[index], common):
                loss = loss + TOPIC_WEIGHT * (part[topics] - whole.detach()).square().mean()
        # A batch of long texts has fewer of them, so its loss weighs less.
        (loss / math.sqrt(len(batch))).backward()
        nn.utils.clip_grad_norm_([*tuned, *heads], 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if number % 50 == 0:
            print(f"step {number} of {len(steps)}: loss {loss.item() / len(batch):.3f}", flush=True)
