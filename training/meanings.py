"""What pretrained models and unlabelled news suggest about each word."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from scipy import sparse
from tokenizers import Tokenizer

from layout import Floats

ENCODER = "Xenova/all-MiniLM-L6-v2"
ENCODER_BATCH = 256
TOKEN_MODEL = "FacebookAI/roberta-base"
RIDGE = 3
UNSEEN_STORIES = 20  # smooths co-occurrence, as if each word were also in this many average stories
COOCCURRENCE_SPREAD = 1 / 3  # a standard deviation close to that of a word's other features


def tokenizer_of(model: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer


def normalise(vectors: Floats) -> Floats:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(units - units.mean(axis=0))


def encode(terms: list[str]) -> Floats:
    """Each term's embedding from a sentence encoder, which mostly captures its topic."""
    tokenizer = tokenizer_of(ENCODER)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"), options)
    encoded = [tokenizer.encode(term).ids for term in terms]
    vectors: dict[int, Floats] = {}
    for length in set(map(len, encoded)):
        rows = [row for row, ids in enumerate(encoded) if len(ids) == length]
        for start in range(0, len(rows), ENCODER_BATCH):
            batch = rows[start : start + ENCODER_BATCH]
            ids = np.array([encoded[row] for row in batch])
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors.update(zip(batch, session.run(None, inputs)[0].mean(axis=1), strict=True))
    return normalise(np.array([vectors[row] for row in range(len(terms))]))


def token_vectors(terms: list[str]) -> Floats:
    """Each term's input embedding in a language model, to complement the sentence encoder's."""
    tokenizer = tokenizer_of(TOKEN_MODEL)
    with safe_open(hf_hub_download(TOKEN_MODEL, "model.safetensors"), "np") as file:
        table = file.get_tensor("roberta.embeddings.word_embeddings.weight")
    table = table - table.mean(axis=0)
    encoded = (tokenizer.encode(" " + term, add_special_tokens=False).ids for term in terms)
    return normalise(np.array([table[ids].mean(axis=0) for ids in encoded]))


def ridge_predict(values: Floats, vectors: Floats, is_word: Floats) -> Floats:
    """Predicts `values` from the vectors by ridge regression, for listed and unlisted words."""
    known, wanted = vectors[is_word > 0], values[is_word > 0]
    gram = known.T @ known + RIDGE * np.eye(known.shape[1], dtype=np.float32)
    return np.asarray(vectors @ np.linalg.solve(gram, known.T @ (wanted - wanted.mean(axis=0))))


def cooccurrence(values: Floats, stories: sparse.csr_array, is_word: Floats) -> Floats:
    """For each word, how far the `values` of the words that share its stories exceed the mean."""
    lengths = stories.sum(axis=1)[:, None]
    excess = values - (stories @ values).sum(axis=0) / lengths.sum()
    others = stories.T @ (stories @ excess / lengths) - excess * (stories.T @ (1 / lengths))
    means = others / (stories.sum(axis=0)[:, None] + UNSEEN_STORIES)
    return np.asarray(means * COOCCURRENCE_SPREAD / means[is_word > 0].std(axis=0))
