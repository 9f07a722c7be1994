"""The student in integers: a plain statement of what index/tone/network.c must compute."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from student_network import ACTIVATION_UNIT, HALF, WEIGHT_UNIT, Dense, Head, Student

Integers = NDArray[np.int64]

Z_UNIT = 128
Z_STEPS = 4 * Z_UNIT
TONE_SCALE = 127
OUTPUT_UNIT = 4096
OFFSET = 128
STATE_UNIT = 64
GATE_UNIT = 128
MEAN_UNIT = 1 << 15


def rounded(values: Tensor, unit: int) -> Integers:
    return np.asarray((values.detach() * unit).round().long().numpy())


def divided(values: Integers, unit: int) -> Integers:
    """Rounds halves up."""
    return (values + unit // 2) // unit


def bounded(values: Integers, lowest: int = -128) -> Integers:
    return values.clip(lowest, 127)


class IntegerDense:
    def __init__(self, layer: Dense) -> None:
        self.weights = rounded(layer.weight, WEIGHT_UNIT).T
        self.biases = rounded(layer.bias, WEIGHT_UNIT * ACTIVATION_UNIT)

    def __call__(self, *parts: Integers) -> Integers:
        return divided(np.concatenate(parts, -1) @ self.weights + self.biases, WEIGHT_UNIT)


class IntegerHead:
    def __init__(self, head: Head) -> None:
        self.hidden = IntegerDense(head.hidden)
        self.output = rounded(head.output.weight[0], OUTPUT_UNIT)
        self.bias = int(rounded(head.output.bias, Z_UNIT)[0])

    def __call__(self, first: Integers, second: Integers) -> tuple[Integers, Integers]:
        hidden = bounded(self.hidden(first, second), 0)
        return divided(hidden @ self.output, OUTPUT_UNIT * ACTIVATION_UNIT // Z_UNIT), hidden


def gated_average(gates: Integers, candidates: Integers) -> Integers:
    state = np.zeros(HALF, np.int64)
    states = []
    for gate, candidate in zip(gates, candidates, strict=True):
        state = state + (candidate * STATE_UNIT - state) * gate // GATE_UNIT
        states.append(divided(state, STATE_UNIT))
    return np.array(states)


class IntegerStudent:
    def __init__(self, student: Student, slope: float) -> None:
        """A score is TONE_SCALE times the hyperbolic tangent of `slope` times z."""
        embeddings = student.eval().embeddings(torch.arange(len(student.features)))
        self.rows = bounded(rounded(embeddings, ACTIVATION_UNIT))
        self.convolution = IntegerDense(student.convolution)
        self.blocks = [
            (IntegerDense(block.gates), IntegerDense(block.candidates), IntegerDense(block.mix))
            for block in student.blocks
        ]
        self.sentence_head = IntegerHead(student.sentence_head)
        self.target_head = IntegerHead(student.target_head)
        self.scores = rounded(torch.tanh(slope * torch.arange(Z_STEPS) / Z_UNIT), TONE_SCALE)

    def read(self, rows: Integers, extra_rows: Integers) -> Integers:
        tokens = bounded(self.rows[rows] + self.rows[extra_rows])
        padded = np.pad(tokens, ((1, 1), (0, 0)))
        tokens = bounded(tokens + self.convolution(padded[:-2], tokens, padded[2:]).clip(0))
        for gate_layer, candidate_layer, mix in self.blocks:
            gates = (gate_layer(tokens) + GATE_UNIT // 2).clip(0, GATE_UNIT)
            candidates = bounded(candidate_layer(tokens))
            forwards = gated_average(gates[:, :HALF], candidates[:, :HALF])
            backwards = gated_average(gates[::-1, HALF:], candidates[::-1, HALF:])[::-1]
            tokens = bounded(tokens + mix(tokens, forwards, backwards).clip(0))
        return tokens

    def score(self, rows: Integers, extra_rows: Integers, targets: Sequence[int]) -> int:
        tokens = self.read(rows, extra_rows)
        sums = (tokens + OFFSET).sum(0)
        means = divided(sums * (MEAN_UNIT // len(tokens)), MEAN_UNIT) - OFFSET
        whole, hidden = self.sentence_head(tokens.max(0), means)
        z = int(whole) + self.sentence_head.bias
        if targets:
            added = [int(self.target_head(tokens[target], hidden)[0]) for target in targets]
            z += self.target_head.bias + int(sum(added) / len(added))
        return int(np.sign(z) * self.scores[min(abs(z), Z_STEPS - 1)])
