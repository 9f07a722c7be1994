"""Distils the teacher into the small network that the product runs, and writes its weights."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from labels import PUBLIC_SETS, Example, locate
from student_data import (
    BATCH_TOKENS,
    EXTRA_ROW,
    ROW,
    STATE,
    Lesson,
    Reader,
    make_lessons,
    shuffled_batches,
    stacked,
    touched,
)
from student_export import serialise
from student_integers import IntegerStudent
from student_meanings import (
    ask_teacher,
    describe_words,
    dictionary_of,
    encode,
    principal_components,
)
from student_network import STATE_COMPONENTS, Dense, Student
from student_noise import Noise
from student_words import CLASS_GRADES, Vocabulary, choose_vocabulary
from teacher import Scored, Teacher

ROOT = Path(__file__).resolve().parent.parent
EPOCHS = {"english": 11, "chinese": 14}
WRITTEN_REPEATS = 3  # The written examples are the hardest, so an epoch has each this many times.
NEUTRAL_WORDS = 2000  # A word this common is neutral alone, unless it is known to have a tone.
RATE = 4e-3
WEIGHT_DECAY = 0.3
DENSE_RATE = 0.015
DENSE_DECAY = 0.04
WARM_UP_STEPS = 100
LABEL_WEIGHT = 0.25
STATE_WEIGHT = 0.6
SHARPNESS = 3.0  # The slope of the logistic curve at a threshold between grades.
# A score is tanh(SLOPE * z). At 0.62 a z of 0.5 would fall on the product's cut of 0.3, but the
# student's z is smaller than the teacher's, as any regression's is.
SLOPE = 0.7


@dataclass(frozen=True)
class TrainingSet:
    """All that a student is trained on."""

    language: str
    lessons: list[Lesson]
    states: Tensor  # The principal components of the teacher's state for each scored text.
    noise: Noise


def label_loss(z: Tensor, grades: Tensor, sources: Tensor, shifts: Tensor) -> Tensor:
    """Each z should lie between its grade's thresholds. Each public set learns its own."""
    is_public = sources < len(PUBLIC_SETS)
    cuts = functional.pad(shifts, (0, 0, 0, 1))[sources] + torch.tensor([-0.5, 0.5])
    low = torch.where(grades > 0, cuts[:, 1] + grades - 1, cuts[:, 0] + grades)
    high = torch.where(grades < 0, cuts[:, 0] + grades + 1, cuts[:, 1] + grades)
    # A public set gives only the sign, so its outer grades reach as far as ours of ±2.
    low = torch.where(grades < 1.0 * is_public - 1.5, -3.5, low)
    high = torch.where(grades > 1.5 - 1.0 * is_public, 3.5, high)
    inside = torch.log1p(-torch.exp(SHARPNESS * (low - high)))
    return (
        functional.softplus(SHARPNESS * (low - z))
        + functional.softplus(SHARPNESS * (z - high))
        - inside
    )


def batch_loss(
    student: Student, batch: Tensor, shifts: Tensor, training_set: TrainingSet
) -> Tensor:
    rows, extra_rows, wanted, weights, grades, grade_weights, sources = batch
    z, states = student(training_set.noise(rows[1:].long()), extra_rows[1:].long())
    loss = (weights * functional.huber_loss(z, wanted, reduction="none")).sum()
    state_errors = (states - training_set.states[batch[STATE, 0].long()]).square().mean(1)
    loss = loss + STATE_WEIGHT * (weights[0] * state_errors).sum()
    graded = grade_weights > 0
    losses = label_loss(z[graded], grades[graded], sources[graded].long(), shifts)
    return loss + LABEL_WEIGHT * (grade_weights[graded] * losses).sum()


def make_optimisers(student: Student, shifts: Tensor) -> list[torch.optim.Optimizer]:
    """Muon trains the dense layers in far fewer steps than Adam, which takes the rest."""
    dense = [layer.weight for layer in student.modules() if isinstance(layer, Dense)]
    others = [each for each in student.parameters() if not any(each is weight for weight in dense)]
    groups = [
        {"params": [each for each in others if each.dim() > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [shifts, *(each for each in others if each.dim() == 1)], "weight_decay": 0},
    ]
    return [
        torch.optim.AdamW(groups, RATE, betas=(0.9, 0.99), fused=True),
        torch.optim.Muon(dense, DENSE_RATE, DENSE_DECAY, ns_steps=4),
    ]


def fit(student: Student, training_set: TrainingSet) -> None:
    shifts = nn.Parameter(torch.zeros(len(PUBLIC_SETS), 2))
    optimisers = make_optimisers(student, shifts)
    steps = [
        batch
        for _ in range(EPOCHS[training_set.language])
        for batch in shuffled_batches(training_set.lessons, BATCH_TOKENS[training_set.language])
    ]

    def share_of_rate(step: int) -> float:
        """It falls to zero, which in effect averages the weights over the last steps."""
        return min((step + 1) / WARM_UP_STEPS, 1 - step / len(steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, share_of_rate) for each in optimisers]
    student.train()
    for batch in stacked(steps):
        batch_loss(student, batch, shifts, training_set).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        student.bound_weights()


def write_expected_scores(student: IntegerStudent, reader: Reader) -> None:
    """Rescores the sentences on which a test compares the C network with this one."""
    path = ROOT / "tests" / "index" / "tone" / f"{reader.language}_scores.tsv"
    cases = [line.split("\t")[1:] for line in path.read_text("utf-8").splitlines()]
    lines = []
    for (target, text), tokens in zip(
        cases, reader.tokens([text for _, text in cases]), strict=True
    ):
        found = locate(target, text) if target else None
        targets = np.flatnonzero(touched(tokens, *found.span())).tolist() if found else []
        score = student.score(tokens[:, ROW], tokens[:, EXTRA_ROW], targets)
        lines.append(f"{score}\t{target}\t{text}\n")
    path.write_text("".join(lines), "utf-8")


def write_weights(student: Student, vocabulary: Vocabulary, program: Path) -> None:
    integers = IntegerStudent(student, SLOPE)
    weights = serialise(integers, vocabulary, program)
    (ROOT / "index" / "tone" / f"{vocabulary.language}.bin").write_bytes(weights)
    write_expected_scores(integers, Reader(program, vocabulary.language, weights))


def lone_words(vocabulary: Vocabulary) -> list[Example]:
    """Words with the grade of their list. The news has next to no sentences as short as these."""
    examples = []
    for rank, word in enumerate(vocabulary.words):
        grades = [grade for name, grade in CLASS_GRADES.items() if word in vocabulary.classes[name]]
        if grades or (rank < NEUTRAL_WORDS and word not in vocabulary.has_tone):
            examples.append(Example("listed", word, max(grades, key=abs, default=0)))
    return examples


def prepare(
    student: Student,
    vocabulary: Vocabulary,
    program: Path,
    scored: Sequence[Scored],
    examples: Sequence[Example],
) -> TrainingSet:
    weights = serialise(IntegerStudent(student, SLOPE), vocabulary, program)
    unseen = {example.text for example in examples if example.is_development}
    labelled = {
        example.text: example
        for example in [*lone_words(vocabulary), *examples]
        if example.text not in unseen
    }
    written = [text for text, example in labelled.items() if example.source == "written"]
    texts = [*(dict.fromkeys(each.text for each in scored) | labelled)]
    texts += written * (WRITTEN_REPEATS - 1)
    lessons = make_lessons(Reader(program, vocabulary.language, weights), texts, scored, labelled)
    states = torch.from_numpy(np.array([each.state for each in scored], np.float32))
    components = principal_components(states, STATE_COMPONENTS, power=1)
    return TrainingSet(vocabulary.language, lessons, components, Noise(vocabulary))


def distil(
    teacher: Teacher,
    *,
    news: Sequence[str],
    scored: Sequence[Scored],
    examples: Sequence[Example],
    program: Path,
) -> None:
    """Trains a language's student, and writes its weights and the test's expected scores.

    The vocabulary comes from `news` and the examples. The student learns from the texts that the
    teacher has `scored` and from the examples, but never from those kept for development. `program`
    is tone_terms.
    """
    language = teacher.language
    random.seed(0)
    torch.manual_seed(0)
    texts = [*news, *(example.text for example in examples if not example.is_development)]
    vocabulary = choose_vocabulary(language, texts, dictionary_of(teacher))
    views = ask_teacher(teacher, language, vocabulary.words)
    student = Student(describe_words(vocabulary, views, encode(language, vocabulary.words)))
    fit(student, prepare(student, vocabulary, program, scored, examples))
    write_weights(student, vocabulary, program)
