"""The training loop that the set network and the reranker share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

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
