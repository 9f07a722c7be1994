"""The teacher: a pretrained transformer that scores a text, and each of its words as a target.

Scores lie on one scale, on which a text is neutral within 0.5 of zero, and clearly good or bad
beyond 1.5. One pass scores every word, so the student learns far more from it than one number.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

PRETRAINED = {"english": "FacebookAI/roberta-base", "chinese": "google-bert/bert-base-chinese"}
FROZEN_LAYERS = 4  # Tuning the lowest layers as well would take a third longer.
LONGEST = 96  # A text is cut off after this many pieces.
TUNING_PIECES = 1200  # in a batch
SCORING_PIECES = 3000
WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
TRAILING_LINKS = re.compile(r"(\s+https?://\S+)+$")

Span = tuple[int, int]


@dataclass(frozen=True)
class Pieces:
    """A text's word pieces, and the characters that each covers."""

    ids: list[int]
    spans: list[Span]

    def within(self, start: int, end: int) -> list[int]:
        return [i for i, (first, last) in enumerate(self.spans) if first < end and last > start]


@dataclass(frozen=True)
class Scored:
    text: str
    z: float
    words: NDArray[np.float32]  # The start, end and score of each.
    state: NDArray[np.float16]  # The mean hidden state, which tells what the text is about.


def batches(texts: Sequence[Pieces], pieces: int) -> list[list[int]]:
    """Groups the indexes of texts of like length, so that little is padding."""
    order = sorted(range(len(texts)), key=lambda i: (len(texts[i].ids), random.random()))
    groups: list[list[int]] = [[]]
    for index in order:
        if (len(groups[-1]) + 1) * len(texts[index].ids) > pieces:
            groups.append([])
        groups[-1].append(index)
    return groups


class Teacher(nn.Module):
    def __init__(self, language: str) -> None:
        super().__init__()
        self.language = language
        self.tokenizer = AutoTokenizer.from_pretrained(PRETRAINED[language], add_prefix_space=True)
        # On a processor, drawing the dropout masks takes as long as a fifth of the arithmetic.
        self.encoder = AutoModel.from_pretrained(
            PRETRAINED[language],
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation="eager",
        )
        self.encoder.embeddings.requires_grad_(requires_grad=False)
        self.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(requires_grad=False)
        self.whole_head = nn.Linear(self.encoder.config.hidden_size, 1)
        self.target_head = nn.Linear(self.encoder.config.hidden_size, 1)

    def cut(self, texts: Sequence[str]) -> list[Pieces]:
        encoded = self.tokenizer(
            [TRAILING_LINKS.sub("", text) for text in texts],
            truncation=True,
            max_length=LONGEST,
            return_offsets_mapping=True,
        )
        return list(map(Pieces, encoded["input_ids"], encoded["offset_mapping"]))

    def encode(self, texts: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        """The mean of each text's last hidden states, and those states."""
        padding = self.tokenizer.pad_token_id
        rows = [torch.tensor(text.ids) for text in texts]
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        mask = ids != padding
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(ids, attention_mask=mask).last_hidden_state.float()
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True), states

    def apply_heads(self, means: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """The score of each text, and of each of its pieces."""
        return self.whole_head(means).squeeze(-1), self.target_head(states).squeeze(-1)

    def forward(self, texts: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        return self.apply_heads(*self.encode(texts))

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> list[Scored]:
        pieces = self.cut(texts)
        scored = {}
        for batch in batches(pieces, SCORING_PIECES):
            means, states = self.encode([pieces[index] for index in batch])
            wholes, parts = self.apply_heads(means, states)
            for row, index in enumerate(batch):
                words = list(word_scores(texts[index], pieces[index], parts[row].tolist()))
                scored[index] = Scored(
                    texts[index],
                    wholes[row].item(),
                    np.array(words, np.float32).reshape(-1, 3),
                    means[row].half().numpy(),
                )
        return [scored[index] for index in range(len(texts))]


def word_scores(text: str, pieces: Pieces, scores: list[float]) -> Iterator[tuple[int, int, float]]:
    for word in WORD.finditer(text):
        if inside := pieces.within(*word.span()):
            yield *word.span(), sum(scores[i] for i in inside) / len(inside)
