"""Trains the reranker on evidence about items that the first stage had not seen."""

from types import SimpleNamespace

import numpy as np
import torch
from scipy.optimize import minimize
from torch.nn import functional

from core.progress import Progress
from recommender.learning.model import State
from recommender.learning.suggesters.blend.descent import batches, descend, trainable
from recommender.learning.suggesters.blend.evidence import LINEAR, TAG_FEATURES, Evidence
from recommender.learning.suggesters.blend.neighbours import NEIGHBOUR_FEATURES
from recommender.learning.suggesters.blend.reranker import NUMPY, expand, logits
from recommender.learning.suggesters.matrices import sigmoid
from recommender.learning.threads import one_thread

FIRST, SECOND, NEIGHBOUR, HEADS, MESSAGE = 48, 32, 16, 4, 8
RATE, DECAY, BATCH, EPOCHS = 0.01, 0.05, 64, 3
FEW_QUERIES = 5000  # With fewer, the reranker has to prove that it beats the linear model.
SHARES = (1.0, 0.5, 0.0)  # of the reranker in the answer; the rest is the calibrated linear score
SAMPLE = 4000  # queries, for plain statistics
TORCH = SimpleNamespace(
    **{name: getattr(torch, name) for name in vars(NUMPY) if name != "affine"},
    affine=lambda weight, x, bias: torch.baddbmm(bias, weight.expand(len(x), -1, -1), x),
)
# Outputs, inputs, and how large the weights start.
LAYERS = {
    "neighbours": (NEIGHBOUR, NEIGHBOUR_FEATURES, 1),
    "attention": (HEADS, NEIGHBOUR, 0.1),
    "first": (FIRST, 2 * TAG_FEATURES + HEADS, 1),
    "message": (MESSAGE, FIRST, 1),
    "hearing": (NEIGHBOUR, MESSAGE, 1),
    "trust": (HEADS, NEIGHBOUR, 0.1),
    "reply": (MESSAGE, NEIGHBOUR, 1),
    "context": (SECOND, FIRST, 0),
    "second": (SECOND, FIRST + HEADS + MESSAGE, 1),
    "last": (1, SECOND, 0),
    "direct": (1, 2 * TAG_FEATURES, 0),
}
OUTPUTS = ("last", "last_bias", "direct", "direct_bias")


def fit_reranker(
    evidence: Evidence, labels: np.ndarray, owners: np.ndarray, rng: np.random.Generator, progress: Progress
) -> State:
    """`labels` tell which candidates were withheld, and `owners` which item each query was made from."""
    start, share = _calibrated_linear(evidence, labels, rng), 1.0
    if len(labels) < FEW_QUERIES:
        share = _best_share(start, evidence, labels, owners, rng, progress.part(0, 0.5))
        progress = progress.part(0.5, 1)
    progress.fact("reranker_share", share)
    return _mix(start, _train(start, evidence, labels, np.arange(len(labels)), rng, progress), share)


def _calibrated_linear(evidence: Evidence, labels: np.ndarray, rng: np.random.Generator) -> State:
    """Weights that answer with the linear model's score alone, as a probability. Training starts here."""
    rows = rng.permutation(len(labels))[:SAMPLE]
    tags, weights = expand(NUMPY, evidence.about_tags[rows]), {}
    for name, x in ("tag", tags), ("neighbour", evidence.about_neighbours[rows]):
        scale = 1 / (x.std(axis=(0, 2))[:, None] + 0.03)
        weights[f"{name}_scale"], weights[f"{name}_shift"] = scale, -x.mean(axis=(0, 2))[:, None] * scale
    for name, (outputs, inputs, size) in LAYERS.items():
        weights[name] = rng.uniform(-size, size, (outputs, inputs)) / inputs**0.5
        weights[f"{name}_bias"] = np.zeros((outputs, 1))

    scores = (tags[:, LINEAR] * weights["tag_scale"][LINEAR] + weights["tag_shift"][LINEAR]).ravel()
    design, hits = np.stack([scores, np.ones(len(scores))]), labels[rows].ravel()

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds = line @ design
        value = (np.logaddexp(0, odds) - hits * odds).sum() + line @ line / 2
        return value, design @ (sigmoid(odds) - hits) + line

    line = minimize(loss, [1, -3], jac=True, bounds=[(0.1, None), (None, None)], tol=1e-4).x
    weights["direct"][0, LINEAR], weights["direct_bias"][0] = line
    return {name: array.astype(np.float32) for name, array in weights.items()}


@one_thread()
def _train(
    start: State,
    evidence: Evidence,
    labels: np.ndarray,
    rows: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> State:
    weights = {name: torch.from_numpy(array) for name, array in start.items()}
    learned = {name: trainable(start[name]) for name in start if name.removesuffix("_bias") in LAYERS}
    weights |= learned
    steps = max(10, EPOCHS * len(rows) // BATCH)
    groups = [{"params": list(learned.values()), "lr": RATE}]
    for step, batch in zip(descend(groups, steps, DECAY), batches(len(rows), BATCH, rng), strict=False):
        progress.step(step / steps, "Training the reranker")
        *arrays, hits = (torch.from_numpy(array[rows[batch]]).float() for array in (*evidence[:3], labels))
        functional.binary_cross_entropy_with_logits(logits(TORCH, weights, *arrays), hits).backward()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _mix(start: State, trained: State, share: float) -> State:
    """Weights whose logits lie between those of the two."""
    return trained | {name: share * trained[name] + (1 - share) * start[name] for name in OUTPUTS}


def _best_share(
    start: State,
    evidence: Evidence,
    labels: np.ndarray,
    owners: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> float:
    """Trains on each half of the items, and ranks for the other half."""
    halves = np.unique(owners, return_inverse=True)[1] % 2
    if not halves.any():
        return 0.0
    gains = np.zeros(len(SHARES))
    for half in 0, 1:
        part, asked = progress.part(half / 2, (half + 1) / 2), halves == half
        trained = _train(start, evidence, labels, np.flatnonzero(~asked), rng, part)
        arrays = [array[asked].astype(np.float32) for array in evidence[:3]]
        plain, full = (logits(NUMPY, weights, *arrays) for weights in (start, trained))
        gains += [_discounted_gain(share * full + (1 - share) * plain, labels[asked]) for share in SHARES]
    return SHARES[gains.argmax()]


def _discounted_gain(scores: np.ndarray, labels: np.ndarray) -> float:
    hits = np.take_along_axis(labels, np.argsort(-scores, axis=1)[:, :20], axis=1).sum(axis=0)
    return float(hits @ (1 / np.log2(2 + np.arange(len(hits)))))
