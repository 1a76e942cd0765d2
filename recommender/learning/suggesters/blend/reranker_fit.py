"""Trains the reranker on evidence about items that the first stage had not seen."""

import numpy as np
import torch
from torch.nn import functional

from recommender.learning.model import State
from recommender.learning.progress import Progress
from recommender.learning.suggesters.blend.descent import batches, descend, trainable
from recommender.learning.suggesters.blend.evidence import NEIGHBOUR_FEATURES, TAG_FEATURES, Evidence
from recommender.learning.suggesters.blend.reranker import HEADS, MESSAGE, NUMPY, expand, logits

FIRST, SECOND, NEIGHBOUR = 48, 32, 16
RATE, DECAY, BATCH, EPOCHS = 0.01, 0.05, 128, 4
LAYERS = {
    "neighbours": (NEIGHBOUR, NEIGHBOUR_FEATURES),
    "attention": (HEADS, NEIGHBOUR),
    "first": (FIRST, 2 * TAG_FEATURES + HEADS),
    "message": (MESSAGE, FIRST),
    "hearing": (NEIGHBOUR, MESSAGE),
    "trust": (HEADS, NEIGHBOUR),
    "reply": (MESSAGE, NEIGHBOUR),
    "second": (SECOND, FIRST + HEADS + MESSAGE),
    "last": (1, SECOND),
}


def fit_reranker(
    evidence: Evidence, labels: np.ndarray, owners: np.ndarray, rng: np.random.Generator, progress: Progress
) -> State:
    fixed = {}
    for name, x in (
        ("tag", expand(NUMPY, evidence.about_tags[::7])),
        ("neighbour", evidence.about_neighbours[::7]),
    ):
        scale = 1 / (x.std(axis=(0, 2))[:, None] + 0.03)
        fixed[f"{name}_scale"], fixed[f"{name}_shift"] = scale, -x.mean(axis=(0, 2))[:, None] * scale
    free = {"context": np.zeros((SECOND, FIRST)), "direct": np.zeros((1, 2 * TAG_FEATURES))}
    for name, shape in LAYERS.items():
        free[name] = (
            rng.uniform(-1, 1, shape) / shape[1] ** 0.5 / (8 if name in ("attention", "trust") else 1)
        )
        free[f"{name}_bias"] = np.zeros((shape[0], 1))
    free["last_bias"] += np.log(labels.mean() + 1e-4)
    learned = {name: trainable(array) for name, array in free.items()}
    weights = learned | {name: torch.from_numpy(array) for name, array in fixed.items()}
    steps = max(60, EPOCHS * len(labels) // BATCH)
    groups = [{"params": list(learned.values()), "lr": RATE}]
    for step, rows in zip(descend(groups, steps, DECAY), batches(len(labels), BATCH, rng), strict=False):
        progress.step(step / steps, "Training the reranker")
        *arrays, targets = (torch.from_numpy(array[rows]).float() for array in (*evidence[:3], labels))
        functional.binary_cross_entropy_with_logits(logits(torch, weights, *arrays), targets).backward()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}
