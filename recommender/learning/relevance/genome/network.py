"""An ensemble of small networks that give the chance of each answer, with and without the rater."""

from typing import Any

import numpy as np

from core.progress import Progress
from recommender.learning.model import Arrays
from recommender.learning.processor import one_thread
from recommender.learning.relevance.genome.params import GenomeParams

BATCH, LEAST_BATCHES = 256, 12
USUAL_STEPS = 500
LOG_LOSS_SHARE = 0.3
ROWS_AT_ONCE = 1024  # few enough for the processor's cache


def _layer(weights: Arrays, name: str, inputs: Any) -> Any:
    """Arrays and tensors alike are networks by units by pairs; `inputs` may be the same for all networks."""
    outputs = weights[name] @ inputs
    outputs += weights[f"{name}_bias"]
    return outputs


def _logits(weights: dict[str, Any], inputs: Any, personal: Any, relu: Any) -> tuple[Any, Any]:
    """For people at large, which never sees `personal`; and for the rater, if that is given."""
    hidden = relu(_layer(weights, "second", relu(_layer(weights, "first", inputs))))
    general = _layer(weights, "general", hidden)
    if personal is None:
        return general, None
    mixed = relu(_layer(weights, "rater", personal) + weights["rater_pair"] @ hidden)
    return general, general + _layer(weights, "personal", mixed)


def distribution(weights: Arrays, inputs: np.ndarray, personal: np.ndarray | None) -> np.ndarray:
    """Pairs by five. `inputs` and `personal` have a row a pair."""
    chances = np.empty((5, len(inputs)), np.float32)
    for start in range(0, len(inputs), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        general, own = _logits(
            weights,
            inputs[part].T,
            None if personal is None else personal[part].T,
            lambda values: np.maximum(values, 0, out=values),
        )
        logits = general if own is None else own
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances[:, part] = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
    return chances.T


@one_thread()
def train_networks(
    inputs: np.ndarray,
    personal: np.ndarray,
    scores: np.ndarray,
    importance: np.ndarray,
    params: GenomeParams,
    progress: Progress,
) -> Arrays:
    """The loss is the ranked probability score, which knows that 4 is near 5, and some log loss."""
    import torch

    random = np.random.default_rng(params.seed)
    weights = {
        name: torch.tensor(array, dtype=torch.float32, requires_grad=True)
        for name, array in _first_weights(inputs.shape[1], personal.shape[1], scores, params, random).items()
    }
    x, r, w = (
        torch.tensor(np.ascontiguousarray(a), dtype=torch.float32) for a in (inputs, personal, importance)
    )
    y = torch.tensor(scores - 1, dtype=torch.int64)
    at_most = torch.ones(4, 5).tril()  # from the chances of 1 to 5, those of at most 1 to at most 4

    size = min(BATCH, max(len(scores) // LEAST_BATCHES, 1))
    steps = params.epochs * -(-len(scores) // size)
    groups: list[dict[str, Any]] = [
        {"params": [tensor for name, tensor in weights.items() if not name.endswith("bias")]},
        {"params": [tensor for name, tensor in weights.items() if name.endswith("bias")], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(
        groups,
        # A short training must decay its weights as far as a long one, or a small survey is overfitted.
        weight_decay=min(params.weight_decay * max(USUAL_STEPS / steps, 1), 0.5 / params.learning_rate),
        fused=True,
    )

    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, params.learning_rate, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for epoch in range(params.epochs):
        # All the networks train in one step, each on batches of its own.
        orders = torch.tensor(np.array([random.permutation(len(scores)) for _ in range(params.networks)]))
        losses = []
        for batch in orders.split(size, dim=1):
            progress.step(schedule.last_epoch / steps, f"Epoch {epoch + 1} of {params.epochs}")
            truth = y[batch][:, None]
            # General and personal, by networks, by the five answers, by pairs.
            logs = torch.stack(_logits(weights, x[batch].mT, r[batch].mT, torch.relu)).log_softmax(dim=2)
            ranked = (at_most @ logs.exp() - (truth <= torch.arange(4)[:, None]).float()).square().sum(dim=2)
            surprise = -logs.gather(2, truth.expand(2, -1, -1, -1))[:, :, 0]
            loss = ((ranked + LOG_LOSS_SHARE * surprise) * w[batch]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        progress.curve("training loss", epoch + 1, float(np.mean(losses)))
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _first_weights(
    width: int, personal: int, scores: np.ndarray, params: GenomeParams, random: np.random.Generator
) -> Arrays:
    wide, narrow = params.hidden, max(params.hidden // 2, 4)
    shapes = {
        "first": (wide, width),
        "second": (narrow, wide),
        "general": (5, narrow),
        "rater": (wide, personal),
        "rater_pair": (wide, narrow),
        "personal": (5, wide),
    }
    weights = {name: random.uniform(-1, 1, (params.networks, *s)) / s[1] ** 0.5 for name, s in shapes.items()}
    del shapes["rater_pair"]
    weights |= {f"{name}_bias": np.zeros((params.networks, s[0], 1)) for name, s in shapes.items()}
    # Before it has learnt anything, a network gives each answer its share in the survey.
    weights["general_bias"] += np.log((np.bincount(scores, minlength=6)[1:, None] + 1) / len(scores))
    return weights
