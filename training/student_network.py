"""The student, in floating point. index/tone/network.h describes it.

Tensors are laid out by token, then by sentence. The sentences of a batch have the same length, so
nothing is padded.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# These mirror index/tone/weights.h.
WIDTH = 64
BLOCKS = 2
ROW_NONE, ROW_UNKNOWN, ROW_NAME, ROW_SEMICOLON = range(4)
ROW_FIRST_WORD = 48
ACTIVATION_UNIT = 32
WEIGHT_UNIT = 128
WEIGHT_MAX = 0.5
LOWEST, HIGHEST = -128 / ACTIVATION_UNIT, 127 / ACTIVATION_UNIT

HALF = WIDTH // 2
STATE_COMPONENTS = 32
# So often a word has only the projection of its features, as one that training never met does.
UNTUNED_SHARE = 0.3
DROPOUT = 0.05
FEATURE_SCALE = 0.25
TUNING_SCALE = 3.0  # Each row is seldom updated, so it takes larger steps than the layers do.


def mirror(vectors: Tensor) -> Tensor:
    """Reverses the order of the tokens in the lanes that run backwards."""
    return torch.cat([vectors[..., :HALF], vectors[..., HALF:].flip(0)], -1)


class GatedAverage(torch.autograd.Function):
    """Moves a state towards each token's candidate by its gate. Autograd would be much slower."""

    @staticmethod
    def forward(context: Any, gates: Tensor, candidates: Tensor) -> Tensor:
        gates, candidates = mirror(gates), mirror(candidates)
        states = candidates.new_zeros(len(candidates) + 1, *candidates.shape[1:])
        steps = states.unbind()
        for before, after, gate, goal in zip(steps, steps[1:], gates, candidates, strict=False):
            torch.lerp(before, goal, gate, out=after)
        context.save_for_backward(gates, candidates, states)
        return mirror(states[1:])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        gates, candidates, states = context.saved_tensors
        totals = mirror(gradient)
        steps, kept = totals.unbind(), (1 - gates).unbind()
        for token in range(len(steps) - 1, 0, -1):
            steps[token - 1].addcmul_(steps[token], kept[token])
        return mirror(totals * (candidates - states[:-1])), mirror(totals * gates)


class Dense(nn.Linear):
    """Keeps its weights in full precision, and computes in that of its input."""

    def __init__(self, vectors: int) -> None:
        super().__init__(vectors * WIDTH, WIDTH)

    def forward(self, *parts: Tensor) -> Tensor:
        inputs = torch.cat(parts, -1) if len(parts) > 1 else parts[0]
        return functional.linear(inputs, self.weight.to(inputs.dtype), self.bias.to(inputs.dtype))


def bounded(vectors: Tensor, lowest: float = LOWEST) -> Tensor:
    return functional.hardtanh(vectors, lowest, HIGHEST)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gates, self.candidates, self.mix = Dense(1), Dense(1), Dense(2)
        # The lanes start with memories of different lengths.
        self.gates.bias.data = torch.linspace(-1.4, 1.0, HALF).repeat(2)

    def forward(self, tokens: Tensor) -> Tensor:
        gates = functional.hardtanh(self.gates(tokens), -2, 2) / 4 + 0.5
        context = GatedAverage.apply(gates, bounded(self.candidates(tokens)))
        return bounded(tokens + self.mix(tokens, context).relu())


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = Dense(2), nn.Linear(WIDTH, 1)

    def forward(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        hidden = bounded(self.hidden(first, second), 0)
        return self.output(hidden.float()).squeeze(-1), hidden


class Student(nn.Module):
    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.features = functional.pad(features * FEATURE_SCALE, (0, 0, ROW_FIRST_WORD, 0))
        self.projection = nn.Linear(features.shape[1], WIDTH, bias=False)
        self.tuning = nn.Parameter(torch.zeros(len(self.features), WIDTH))
        self.tuning.data[:ROW_FIRST_WORD].normal_(std=0.1)
        self.convolution = Dense(3)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.sentence_head, self.target_head = Head(), Head()
        # Only training uses this. To predict the teacher's state as well as its score, the
        # student must learn what a text is about, so each text teaches it more.
        self.state_head = nn.Linear(2 * WIDTH, STATE_COMPONENTS)

    def embeddings(self, rows: Tensor) -> Tensor:
        is_tuned = rows != ROW_NONE
        if self.training:
            is_tuned &= (rows < ROW_FIRST_WORD) | (torch.rand(len(rows)) > UNTUNED_SHARE)
        tuning = functional.embedding(rows * is_tuned, self.tuning)
        projected = self.projection(self.features.index_select(0, rows))
        return projected + tuning * (TUNING_SCALE * is_tuned[:, None])

    def forward(self, rows: Tensor, extra_rows: Tensor) -> tuple[Tensor, Tensor]:
        """Returns z for each sentence and then each of its tokens, and the teacher's states."""
        pairs, places = (rows * ROW_FIRST_WORD + extra_rows).unique(return_inverse=True)
        vectors = self.embeddings(pairs // ROW_FIRST_WORD)
        extras = self.embeddings(torch.arange(ROW_FIRST_WORD))
        vectors = bounded(vectors + functional.embedding(pairs % ROW_FIRST_WORD, extras))
        tokens = vectors.index_select(0, places.flatten()).view(*rows.shape, WIDTH).bfloat16()
        if self.training:
            # One mask serves a whole sentence, since drawing one for each token would be slow.
            tokens = tokens * functional.dropout(torch.ones_like(tokens[0]), DROPOUT)
        padded = functional.pad(tokens, (0, 0, 0, 0, 1, 1))
        tokens = bounded(tokens + self.convolution(padded[:-2], tokens, padded[2:]).relu())
        for block in self.blocks:
            tokens = block(tokens)
        pooled = tokens.max(0).values, tokens.mean(0)
        whole, hidden = self.sentence_head(*pooled)
        added, _ = self.target_head(tokens, hidden.expand_as(tokens))
        states = self.state_head(torch.cat(pooled, -1).float())
        return torch.cat([whole[None], whole + added]), states

    @torch.no_grad()
    def bound_weights(self) -> None:
        for layer in self.modules():
            if isinstance(layer, Dense):
                layer.weight.clamp_(-WEIGHT_MAX, WEIGHT_MAX)
