"""What the teacher and the word lists know of each word.

The student's embeddings are a learned projection of this, so a word that training never met still
means something.
"""

import re

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from student_words import Vocabulary
from teacher import Teacher

# The teacher finds a word alone neutral, so it reads each in the shortest of headlines.
HEADLINES = {"english": "Company {}", "chinese": "公司{}"}
ENCODERS = {
    "english": "sentence-transformers/all-MiniLM-L12-v2",
    "chinese": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
ENCODER_BATCH = 400
COMPONENTS = 112  # of each of the teacher's two views of a word
CLASS_WEIGHT = 6.0  # A class counts as much as a component this many deviations from its mean.
Z_WEIGHT = 10.0
RATING_WEIGHT = 4.0
CLEAR_Z = 0.7  # A word that the teacher scores further from zero has a tone.


def dictionary_of(teacher: Teacher) -> set[str]:
    """The teacher's pieces that begin a word in lower case."""
    pieces = teacher.tokenizer.get_vocab()
    return {piece[1:] for piece in pieces if re.fullmatch("\u0120[a-z]{4,}", piece)}


@torch.no_grad()
def ask_teacher(teacher: Teacher, language: str, words: list[str]) -> Tensor:
    """For each word: the mean embedding of its pieces, and its mean state and z in a headline."""
    table = teacher.encoder.get_input_embeddings().weight
    embeddings = [table[pieces.ids[1:-1]].float().mean(0) for pieces in teacher.cut(words)]
    scored = teacher.score([HEADLINES[language].format(word) for word in words])
    z = torch.tensor([each.z for each in scored])
    states = torch.from_numpy(np.array([each.state for each in scored]))
    return torch.cat([torch.stack(embeddings).nan_to_num(), states, z[:, None]], 1)


@torch.no_grad()
def encode(language: str, words: list[str]) -> Tensor:
    """Each word's vector from a sentence encoder, which puts like words close together."""
    pieces = AutoTokenizer.from_pretrained(ENCODERS[language])(words)["input_ids"]
    encoder = AutoModel.from_pretrained(ENCODERS[language], dtype=torch.bfloat16)
    vectors = torch.empty(len(words), encoder.config.hidden_size)
    for length in set(map(len, pieces)):
        alike = torch.tensor([index for index, ids in enumerate(pieces) if len(ids) == length])
        for batch in alike.split(ENCODER_BATCH):
            ids = torch.tensor([pieces[index] for index in batch.tolist()])
            vectors[batch] = encoder(ids).last_hidden_state.float().mean(1)
    return torch.nn.functional.normalize(vectors)


def principal_components(vectors: Tensor, count: int = COMPONENTS, power: float = 0.5) -> Tensor:
    """Each is divided by this power of its deviation, so that the weak ones are not drowned."""
    centred = vectors - vectors.mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    components = centred @ (axes[:, -count:] / variances[-count:] ** (power / 2))
    return components / components.std()


def describe_words(vocabulary: Vocabulary, views: Tensor, encoded: Tensor) -> Tensor:
    """A row of features for each word. Also notes in the vocabulary which words have a tone."""
    z = views[:, -1:] - views[:, -1].median()
    is_clear = (z[:, 0].abs() > CLEAR_Z).tolist()
    vocabulary.has_tone |= {
        word for word, clear in zip(vocabulary.words, is_clear, strict=True) if clear
    }
    classes = [[word in each for each in vocabulary.classes.values()] for word in vocabulary.words]
    components = map(principal_components, [*views[:, :-1].chunk(2, dim=1), encoded])
    rated = SentimentIntensityAnalyzer().lexicon
    ratings = torch.tensor([[rated.get(word, 0.0)] for word in vocabulary.words])
    return torch.cat(
        [
            *components,
            Z_WEIGHT * z,
            Z_WEIGHT * z.abs(),
            RATING_WEIGHT * ratings,
            RATING_WEIGHT * ratings.abs(),
            CLASS_WEIGHT * torch.tensor(classes),
        ],
        1,
    )
