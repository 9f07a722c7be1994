"""Fits the weights of the linear model that index/tone/model.h describes."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special

from corpus import COMPOSED_SET, FINANCE_SETS, LABELS, Labelled
from layout import (
    LANES,
    LENGTH_PADDING,
    NEGATED,
    NEGATION_REACH,
    NEUTRAL_MAX,
    PAIR_COUNT,
    ROLE_COUNT,
    Floats,
)
from words import ROLES, Words

CLAUSE_ROLES = (ROLES.index("clause"), ROLES.index("contrast"))
ITERATIONS = 60
LOGISTIC_CURVATURE = 0.1  # a typical p(1 - p) once the fit is close

# Each feature has a lean and a strength that both kinds of news share, and a smaller correction
# for each kind. This maps those six numbers to the four lanes.
CORRECTION = 0.7
SHARING = np.vstack([np.tile(np.eye(2), 2), CORRECTION * np.eye(LANES)]).astype(np.float32)

# The standard deviation of each group's prior, chosen on held-out training rows.
SPREADS = {"listed": 2.0, "meanings": 1.4, "pairs": 0.85, "roles": 1.0, "biases": 3.0}
FINANCE_SPREADS = {"words": 0.7, "meanings": 2.0, "biases": 3.0}
SET_WEIGHTS = {"tweets": 0.4, COMPOSED_SET: 0.5}
DISAGREEMENT_WEIGHT = 0.5  # the weight of a text whose targets have different labels

Groups = dict[str, Floats]


@dataclass(frozen=True)
class Features:
    """Sparse matrices with a row for each sentence, already divided by the root of its length."""

    plain: sparse.csr_array  # a column for each word, then for each pair of roles
    negated: sparse.csr_array
    pairs: sparse.csr_array
    texts: sparse.csr_array  # a row for each text: the mean of its sentences


@dataclass(frozen=True)
class Weights:
    """Each array has a row for each word, role pair or word pair, and a column for each lane."""

    words: Floats
    roles: Floats
    pairs: Floats
    biases: Floats


@dataclass(frozen=True)
class Gate:
    """The logistic model of whether a sentence is financial news."""

    words: Floats
    bias: float

    def share(self, features: Features) -> Floats:
        counts = (features.plain + features.negated)[:, : len(self.words)]
        return np.asarray(special.expit(counts @ self.words + self.bias))


def sparse_matrix(cells: list[tuple[int, int, float]], shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns, values = zip(*cells, strict=True)
    return sparse.csr_array((values, (rows, columns)), shape, np.float32)


def extract(texts: list[list[list[str]]], words: Words) -> Features:
    numbers = {term: number for number, term in enumerate(words.terms)}
    cells: dict[str, list[tuple[int, int, float]]] = {"plain": [], "negated": [], "pairs": []}
    members = []
    sentences = [(text, terms) for text, each in enumerate(texts) for terms in each]
    for row, (text, terms) in enumerate(sentences):
        members.append((text, row, 1 / len(texts[text])))
        value = (len(terms) + LENGTH_PADDING) ** -0.5
        negation = left_key = last_role = 0
        for word in (numbers.get(term, 0) for term in terms):
            role = words.roles[word]
            own = cells["negated" if negation & 1 else "plain"]
            if word:
                own.append((row, word, value))
            if role and last_role:
                own.append((row, len(numbers) + last_role * ROLE_COUNT + role, value))
            if pair := (left_key * words.right_keys[word] & 0xFFFF) >> 1:
                cells["pairs"].append((row, pair, value))
            negation = 0 if role in CLAUSE_ROLES else negation >> 1
            negation |= NEGATION_REACH * words.negates[word]
            left_key, last_role = words.left_keys[word], role or last_role
    shape = (len(sentences), len(numbers) + ROLE_COUNT**2)
    return Features(
        sparse_matrix(cells["plain"], shape),
        sparse_matrix(cells["negated"], shape),
        sparse_matrix(cells["pairs"], (len(sentences), PAIR_COUNT)),
        sparse_matrix(members, (len(texts), len(sentences))),
    )


def minimise(
    loss: Callable[[Groups], tuple[float, Groups]],
    curvature: Groups,
    spreads: Mapping[str, float | Floats],
) -> Groups:
    """Finds the most probable parameters under normal priors. `loss` also returns its gradient.

    Each parameter is scaled by its own uncertainty. That differs a hundredfold between rare and
    common features, so without the scaling the optimiser would converge very slowly.
    """
    ends = np.cumsum([group.size for group in curvature.values()])
    prior = np.concatenate(
        [np.full(group.shape, spreads[name] ** -2).ravel() for name, group in curvature.items()]
    )
    unit = (prior + np.concatenate([group.ravel() for group in curvature.values()])) ** -0.5

    def unpack(flat: Floats) -> Groups:
        parts = zip(curvature.items(), np.split(flat.astype(np.float32), ends[:-1]), strict=True)
        return {name: part.reshape(group.shape) for (name, group), part in parts}

    def objective(scaled: Floats) -> tuple[float, Floats]:
        flat = scaled * unit
        value, slopes = loss(unpack(flat))
        slope = np.concatenate([slopes[name].ravel() for name in curvature])
        return value + float(flat @ (prior * flat)) / 2, (slope + prior * flat) * unit

    options = {"maxiter": ITERATIONS, "maxcor": 6}
    start = np.zeros(ends[-1])
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return unpack(found.x * unit)


def curvatures(features: Features, importance: Floats, words: Words) -> Groups:
    """Roughly, the loss's second derivative in each parameter of each group."""
    both = features.plain + features.negated
    counts = both[:, : len(words.terms)] @ sparse.diags_array(1 - words.is_name)
    columns = {
        "words": counts,
        "listed": counts @ words.listed,
        "meanings": counts @ words.meanings,
        "pairs": features.pairs,
        "roles": both[:, len(words.terms) :],
        "biases": np.ones((both.shape[0], 1), np.float32),
    }
    weight = LOGISTIC_CURVATURE * (features.texts.T @ importance)
    return {name: (matrix**2).T @ weight for name, matrix in columns.items()}


def fit_gate(features: Features, rows: list[Labelled], importance: Floats, words: Words) -> Gate:
    counts = (features.plain + features.negated)[:, : len(words.terms)]
    truth = (features.texts > 0).T @ np.array(
        [row.source in FINANCE_SETS for row in rows], np.float32
    )
    weight = features.texts.T @ importance
    is_word = 1 - words.is_name

    def gate_of(groups: Groups) -> Gate:
        logits = groups["words"] + words.meanings @ groups["meanings"]
        return Gate(logits * is_word, float(groups["biases"][0]))

    def loss(groups: Groups) -> tuple[float, Groups]:
        gate = gate_of(groups)
        logits = counts @ gate.words + gate.bias
        error = weight * (special.expit(logits) - truth)
        slope = (counts.T @ error) * is_word
        slopes = {"words": slope, "meanings": slope @ words.meanings, "biases": error.sum()}
        return float(weight @ (np.logaddexp(0, logits) - truth * logits)), slopes

    curvature = curvatures(features, importance, words)
    curvature = {name: curvature[name] for name in FINANCE_SPREADS}
    return gate_of(minimise(loss, curvature, FINANCE_SPREADS))


def blend_of(finance: Floats) -> Floats:
    return np.stack([1 - finance, 1 - finance, finance, finance], axis=1)


def sentence_odds(features: Features, weights: Weights, blend: Floats) -> Floats:
    """The probability of each label for each sentence."""
    own = np.vstack([weights.words, weights.roles])
    lanes = features.plain @ own + (features.negated @ own) * NEGATED
    lanes = (lanes + features.pairs @ weights.pairs + weights.biases) * blend
    lean, strength = (lanes[:, :2] + lanes[:, 2:]).T
    logits = np.stack([strength - lean, 0 * lean, strength + lean])
    return np.asarray(special.softmax(logits, axis=0).T)


def predict(features: Features, weights: Weights, gate: Gate) -> list[str]:
    odds = features.texts @ sentence_odds(features, weights, blend_of(gate.share(features)))
    scores = odds[:, 2] - odds[:, 0]
    return [LABELS[1 + int(np.sign(score)) * (abs(score) > NEUTRAL_MAX)] for score in scores]


def importance_of(rows: list[Labelled]) -> Floats:
    """Weights each row, so that small sets and rare labels count for more, but not equally."""
    sizes = Counter((row.source, row.labels[0]) for row in rows)
    weights = np.array(
        [
            sizes[row.source, row.labels[0]] ** -0.5
            * SET_WEIGHTS.get(row.source, 1)
            * (1 if row.is_unanimous else DISAGREEMENT_WEIGHT)
            for row in rows
        ],
        np.float32,
    )
    return np.asarray(weights / weights.mean())


def fit(features: Features, rows: list[Labelled], words: Words) -> tuple[Weights, Gate]:
    """Maximises the likelihood of each text's labels under the mean of its sentences' odds."""
    importance = importance_of(rows)
    is_real = np.array([row.source != COMPOSED_SET for row in rows])
    gate = fit_gate(features, rows, importance * is_real, words)
    blend = blend_of(gate.share(features))
    shares = [[row.labels.count(label) / len(row.labels) for label in LABELS] for row in rows]
    targets = np.array(shares, np.float32) * importance[:, None]
    # Names get no weight, so that a watch on a name does not inherit the training sets' bias.
    is_word = 1 - words.is_name[:, None]
    no_lean = np.array([0, 1, 0, 1], np.float32)

    def weights_of(groups: Groups) -> Weights:
        lanes = {name: group @ SHARING for name, group in groups.items()}
        priors = words.listed @ lanes["listed"] + words.meanings @ lanes["meanings"]
        own = (lanes["words"] + priors) * is_word
        return Weights(own, lanes["roles"], lanes["pairs"], lanes["biases"] * no_lean)

    def loss(groups: Groups) -> tuple[float, Groups]:
        odds = sentence_odds(features, weights_of(groups), blend)
        text_odds = features.texts @ odds + 1e-9
        pull = (features.texts.T @ (-targets / text_odds)) * odds
        negative, _, positive = (pull - odds * pull.sum(axis=1, keepdims=True)).T
        error = np.stack([positive - negative, positive + negative] * 2, axis=1) * blend
        own = features.plain.T @ error + features.negated.T @ (error * NEGATED)
        by_word = own[: len(is_word)] * is_word
        slopes = {
            "words": by_word,
            "listed": words.listed.T @ by_word,
            "meanings": words.meanings.T @ by_word,
            "pairs": features.pairs.T @ error,
            "roles": own[len(is_word) :],
            "biases": error.sum(axis=0, keepdims=True) * no_lean,
        }
        value = -float((targets * np.log(text_odds)).sum(dtype=np.float64))
        return value, {name: slope @ SHARING.T for name, slope in slopes.items()}

    curvature = {
        name: np.outer(group, (SHARING**2).mean(axis=1) * 2)
        for name, group in curvatures(features, importance, words).items()
    }
    spreads: dict[str, float | Floats] = {**SPREADS, "words": words.prior_spread[:, None]}
    return weights_of(minimise(loss, curvature, spreads)), gate
