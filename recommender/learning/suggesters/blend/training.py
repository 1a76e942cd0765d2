"""The parts of `blend` that need PyTorch: training its set networks and its reranker."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.sparse import csr_array
from torch.nn import functional

from core.progress import Progress
from recommender.learning.model import Arrays
from recommender.learning.processor import one_thread, use_bfloat16
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.arrays import inputs, places
from recommender.learning.suggesters.blend.first_stage import (
    LINEAR,
    POOLING,
    READ,
    CandidateFeatures,
    Network,
)
from recommender.learning.suggesters.blend.neighbours import NEIGHBOUR_FEATURES
from recommender.learning.suggesters.blend.reranker import NUMPY, expand, logits
from recommender.learning.suggesters.matrices import column_sizes, entry_rows, most_used

WARM_UP = 0.05


def descend(groups: list[dict[str, Any]], steps: int, decay: float) -> Iterator[int]:
    """Yields each step's number, then applies the gradients that the caller has left, with AdamW."""
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=decay, fused=True)
    rates = [group["lr"] for group in optimiser.param_groups]
    for step in range(steps):
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (WARM_UP * steps), 1) * (1 - step / steps)
        optimiser.zero_grad()
        yield step
        optimiser.step()


def batches(count: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Shuffled rows, epoch after epoch."""
    while True:
        yield from np.array_split(rng.permutation(count), max(1, count // size))


def trainable(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32, requires_grad=True)


MOST_INPUTS, MOST_TAGS = 6000, 3000
NETWORK_RATE = 0.01  # for the largest batch
CONTENT_DROPOUT = 0.15
BARE = 0.04  # the share of examples that lose all their content
NETWORK_BATCH = 512
EXAMPLES_AN_EPOCH = 40_000  # An epoch over more items than this sees a sample.


def fit_network(
    items: Items, width: int, epochs: int, rng: np.random.Generator, progress: Progress
) -> Network:
    """Learns to name the tags that are withheld from an item, afresh at each step."""
    matrix, tag_count = inputs(items), items.tags.shape[1]
    input_rows = places(most_used(matrix, MOST_INPUTS), matrix.shape[1])
    tag_rows = places(most_used(items.tags, MOST_TAGS), tag_count)
    uses = column_sizes(items.tags) + 1.0
    row_uses = np.maximum(np.bincount(tag_rows, uses), 1)

    embeddings = trainable(rng.standard_normal((input_rows.max() + 1, width), np.float32) * 0.1)
    outputs = trainable(rng.standard_normal((len(row_uses), width), np.float32) * 0.01)
    bias, row_bias = trainable(np.zeros(width)), trainable(np.log(row_uses) - np.log(row_uses).mean())
    size = int(np.clip(len(items) // 16, 64, NETWORK_BATCH))
    rate = NETWORK_RATE * (size / NETWORK_BATCH) ** 0.5
    groups = [{"params": [embeddings], "lr": 3 * rate}, {"params": [outputs, bias, row_bias], "lr": rate}]
    # The fewer the items, the sooner a network learns them by heart.
    decay = float(np.clip(3500 / len(items), 0.02, 1.5))
    dropout = float(np.interp(len(items), [2000, 15_000, 100_000], [0.5, 0.3, 0.1]))
    steps = epochs * max(1, min(len(items), EXAMPLES_AN_EPOCH) // size)

    for step, rows in zip(descend(groups, steps, decay), batches(len(items), size, rng), strict=False):
        progress.step(step / steps, "Training the set networks")
        batch = matrix[rows]
        owners, is_tag = entry_rows(batch), batch.indices < tag_count
        kept = _kept(batch, is_tag, rng)
        values = batch.data[kept]
        scales = (np.bincount(owners[kept], values**2, len(rows)) + 1) ** POOLING
        hidden = functional.embedding_bag(
            torch.from_numpy(input_rows[batch.indices[kept]]),
            embeddings,
            torch.from_numpy(owners[kept].searchsorted(np.arange(len(rows)))),
            mode="sum",
            per_sample_weights=torch.from_numpy(values * scales[owners[kept]]).float(),
        )
        survivors = (rng.random(hidden.shape, np.float32) > dropout) * np.float32(1 / (1 - dropout))
        hidden = (hidden + bias).relu() * torch.from_numpy(survivors)
        with torch.autocast("cpu", enabled=use_bfloat16()):
            logits = functional.linear(hidden, outputs, row_bias)
        cells = owners[is_tag], tag_rows[batch.indices[is_tag]]
        _withheld_loss(logits.float(), *cells, kept[is_tag]).backward()

    # Tags that share a row split its probability by their use.
    tag_bias = (row_bias.detach().numpy()[tag_rows] + np.log(uses / row_uses[tag_rows])).astype(np.float32)
    trained = [tensor.detach().numpy() for tensor in (embeddings, bias, outputs)]
    return Network(input_rows, trained[0], trained[1], tag_rows, trained[2], tag_bias)


def _kept(batch: csr_array, is_tag: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which entries the network sees. Each item draws its own share of tags, and some draw none."""
    owners, count = entry_rows(batch), batch.shape[0]
    tag_share = rng.uniform(-0.2, 0.8, count)
    content_share = (rng.random(count) > BARE) * (1 - CONTENT_DROPOUT)
    return rng.random(batch.nnz) < np.where(is_tag, tag_share[owners], content_share[owners])


def _withheld_loss(
    logits: torch.Tensor, rows: np.ndarray, columns: np.ndarray, kept: np.ndarray
) -> torch.Tensor:
    """The withheld tags' cross-entropy among the tags that were not kept."""
    shown = kept & (columns > 0)  # the first column stands for all the rare tags
    logits[rows[shown], columns[shown]] = -30
    return -logits.log_softmax(1)[rows[~kept], columns[~kept]].sum()


FIRST, SECOND, NEIGHBOUR, HEADS, MESSAGE = 48, 32, 16, 4, 8
RERANKER_RATE, DECAY, RERANKER_BATCH, EPOCHS = 0.01, 0.05, 64, 3
FEW_QUERIES = 5000  # With fewer, the reranker has to prove that it beats the linear model.
SHARES = (1.0, 0.5, 0.0)  # of the reranker in the answer; the rest is the calibrated linear score
SAMPLE = 4000  # queries, for plain statistics
TORCH = SimpleNamespace(
    **{name: getattr(torch, name) for name in vars(NUMPY) if name != "affine"},
    affine=lambda weight, x, bias: torch.baddbmm(bias, weight.expand(len(x), -1, -1), x),
)
OUTPUTS = ("last", "last_bias", "direct", "direct_bias")


def _layers(tag_features: int) -> dict[str, tuple[int, int, float]]:
    """Outputs, inputs, and how large the weights start."""
    return {
        "neighbours": (NEIGHBOUR, NEIGHBOUR_FEATURES, 1),
        "attention": (HEADS, NEIGHBOUR, 0.1),
        "first": (FIRST, tag_features + HEADS, 1),
        "message": (MESSAGE, FIRST, 1),
        "hearing": (NEIGHBOUR, MESSAGE, 1),
        "trust": (HEADS, NEIGHBOUR, 0.1),
        "reply": (MESSAGE, NEIGHBOUR, 1),
        "context": (SECOND, FIRST, 0),
        "second": (SECOND, FIRST + HEADS + MESSAGE, 1),
        "last": (1, SECOND, 0),
        "direct": (1, tag_features, 0),
    }


def fit_reranker(
    evidence: CandidateFeatures,
    labels: np.ndarray,
    owners: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Arrays:
    """`labels` tell which candidates were withheld, and `owners` which item each query was made from."""
    start, share = _calibrated_linear(evidence, labels, rng), 1.0
    if len(labels) < FEW_QUERIES:
        share = _best_share(start, evidence, labels, owners, rng, progress.part(0, 0.5))
        progress = progress.part(0.5, 1)
    progress.fact("reranker_share", share)
    return _mix(start, _train_reranker(start, evidence, labels, np.arange(len(labels)), rng, progress), share)


def _calibrated_linear(evidence: CandidateFeatures, labels: np.ndarray, rng: np.random.Generator) -> Arrays:
    """Weights that answer with the linear model's score and the reader's alone. Training starts here."""
    rows = rng.permutation(len(labels))[:SAMPLE]
    tags, weights = expand(NUMPY, evidence.about_tags[rows]), {}
    for name, x in ("tag", tags), ("neighbour", evidence.about_neighbours[rows]):
        scale = 1 / (x.std(axis=(0, 2))[:, None] + 0.03)
        weights[f"{name}_scale"], weights[f"{name}_shift"] = scale, -x.mean(axis=(0, 2))[:, None] * scale
    for name, (height, width, size) in _layers(tags.shape[1]).items():
        weights[name] = rng.uniform(-size, size, (height, width)) / width**0.5
        weights[f"{name}_bias"] = np.zeros((height, 1))

    used = [LINEAR, READ] if evidence.about_tags.shape[1] > READ else [LINEAR]
    scores = [(tags[:, n] * weights["tag_scale"][n] + weights["tag_shift"][n]).ravel() for n in used]
    design, hits = np.stack([*scores, np.ones(len(scores[0]))]), labels[rows].ravel()

    def loss(line: np.ndarray) -> float:
        odds = line @ design
        return (np.logaddexp(0, odds) - hits * odds).sum() + line @ line / 2

    bounds = [(0.1, None)] * len(used) + [(None, None)]
    line = minimize(loss, [1] * len(used) + [-3], bounds=bounds, tol=1e-4).x
    weights["direct"][0, used], weights["direct_bias"][0] = line[:-1], line[-1]
    return {name: array.astype(np.float32) for name, array in weights.items()}


@one_thread()
def _train_reranker(
    start: Arrays,
    evidence: CandidateFeatures,
    labels: np.ndarray,
    rows: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Arrays:
    weights = {name: torch.from_numpy(array) for name, array in start.items()}
    learned = {name: trainable(start[name]) for name in start if not name.endswith(("_scale", "_shift"))}
    weights |= learned
    steps = max(10, EPOCHS * len(rows) // RERANKER_BATCH)
    groups = [{"params": list(learned.values()), "lr": RERANKER_RATE}]
    for step, batch in zip(
        descend(groups, steps, DECAY), batches(len(rows), RERANKER_BATCH, rng), strict=False
    ):
        progress.step(step / steps, "Training the reranker")
        *arrays, hits = (torch.from_numpy(array[rows[batch]]).float() for array in (*evidence[:3], labels))
        functional.binary_cross_entropy_with_logits(logits(TORCH, weights, *arrays), hits).backward()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _mix(start: Arrays, trained: Arrays, share: float) -> Arrays:
    """Weights whose logits lie between those of the two."""
    return trained | {name: share * trained[name] + (1 - share) * start[name] for name in OUTPUTS}


def _best_share(
    start: Arrays,
    evidence: CandidateFeatures,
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
        trained = _train_reranker(start, evidence, labels, np.flatnonzero(~asked), rng, part)
        arrays = [array[asked].astype(np.float32) for array in evidence[:3]]
        plain, full = (logits(NUMPY, weights, *arrays) for weights in (start, trained))
        gains += [_discounted_gain(share * full + (1 - share) * plain, labels[asked]) for share in SHARES]
    return SHARES[gains.argmax()]


def _discounted_gain(scores: np.ndarray, labels: np.ndarray) -> float:
    hits = np.take_along_axis(labels, np.argsort(-scores, axis=1)[:, :20], axis=1).sum(axis=0)
    return float(hits @ (1 / np.log2(2 + np.arange(len(hits)))))
