"""Trains the judge's corrections, with PyTorch."""

import numpy as np
import torch
from torch.nn import functional

from core.progress import Progress
from recommender.learning.model import Arrays
from recommender.learning.processor import one_thread
from recommender.learning.suggesters.blend.reading.judge import log_odds
from recommender.learning.suggesters.blend.reranker import NUMPY
from recommender.learning.suggesters.blend.training import OUTPUTS, TORCH, batches, descend, trainable

FIRST, SECOND = 64, 32
RATE, DECAY, BATCH, EPOCHS = 0.01, 0.05, 32, 6
FEWEST_STEPS = 120
ENOUGH_TAGS = (
    4000  # With fewer right answers to learn from, steps are shorter, and more of the formula stays.
)
PARTS = 3  # Then each part of the items also tests corrections learnt from the others, at these strengths.
SHARES = np.linspace(0, 1, 11, dtype=np.float32)
SAMPLE = 2000


@one_thread()
def fit_judge(
    tables: np.ndarray, right: np.ndarray, counted: np.ndarray, rng: np.random.Generator, progress: Progress
) -> Arrays:
    """`right` tells which candidates the held-out items have, and `counted` which to learn from."""
    rows, share = np.arange(len(tables)), 1.0
    if (right & counted).sum() < ENOUGH_TAGS:
        odds = np.zeros(right.shape, dtype=np.float32)
        for part in range(PARTS):
            asked, own = rows % PARTS == part, progress.part(part / (PARTS + 1), (part + 1) / (PARTS + 1))
            weights = _train(tables[~asked], right[~asked], counted[~asked], rng, own)
            odds[asked] = log_odds(NUMPY, weights, tables[asked])
        tried = SHARES[:, None, None] * (odds - tables[:, 0]) + tables[:, 0]
        share = SHARES[((np.logaddexp(0, tried) - right * tried) * counted).sum(axis=(1, 2)).argmin()]
        progress = progress.part(PARTS / (PARTS + 1), 1)
    weights = _train(tables, right, counted, rng, progress)
    return weights | {name: weights[name] * share for name in OUTPUTS}


def _train(
    tables: np.ndarray, right: np.ndarray, counted: np.ndarray, rng: np.random.Generator, progress: Progress
) -> Arrays:
    sample, width = tables[rng.permutation(len(tables))[:SAMPLE]], tables.shape[1]
    scale = 1 / (sample.std(axis=(0, 2))[:, None] + 0.1)
    fixed = {"scale": scale, "shift": -sample.mean(axis=(0, 2))[:, None] * scale}
    fixed |= {"low": tables.min(axis=(0, 2))[:, None], "high": tables.max(axis=(0, 2))[:, None]}
    layers = {  # outputs, inputs, and how large the weights start
        "first": (FIRST, width, 1),
        "context": (SECOND, FIRST, 0),
        "second": (SECOND, FIRST, 1),
        "last": (1, SECOND, 0),
        "direct": (1, width, 0),
    }
    learned = {}
    for name, (outputs, inputs, size) in layers.items():
        learned[name] = trainable(rng.uniform(-size, size, (outputs, inputs)) / inputs**0.5)
        learned[f"{name}_bias"] = trainable(np.zeros((outputs, 1)))
    weights = {name: torch.from_numpy(array) for name, array in fixed.items()} | learned

    steps = max(FEWEST_STEPS, EPOCHS * len(tables) // BATCH)
    rate = RATE * min(1, (right & counted).sum() / ENOUGH_TAGS) ** 0.5
    descent = descend([{"params": list(learned.values()), "lr": rate}], steps, DECAY)
    for step, rows in zip(descent, batches(len(tables), BATCH, rng), strict=False):
        progress.step(step / steps, "Learning to weigh names, meanings and examples")
        asked, hits, matter = (torch.from_numpy(array[rows]).float() for array in (tables, right, counted))
        functional.binary_cross_entropy_with_logits(log_odds(TORCH, weights, asked), hits, matter).backward()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}
