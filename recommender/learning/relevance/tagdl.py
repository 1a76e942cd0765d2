"""Kotkov, Maslov and Neovius's TagDL: the eight features and the tag, through two hidden layers."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from core.progress import Progress
from recommender.learning.model import Arrays, Search
from recommender.learning.processor import best_device, one_thread
from recommender.learning.relevance.base import PaperParams, Prediction, RelevanceModel, fit_readout, read_out
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.features.paper import PAPER_FEATURES
from recommender.learning.relevance.tables import PairTable, values_at
from recommender.learning.relevance.vectors import standardised, standardiser

# A small survey gets smaller batches, or it would be over in a few steps.
LEAST_BATCHES = 16


class TagDLParams(PaperParams):
    hidden: Annotated[int, Search(16, 256, log=True)] = Field(
        64, ge=1, le=1024, description="Units in each of the two hidden layers."
    )
    epochs: Annotated[int, Search(5, 60)] = Field(15, ge=1, le=1000, description="Passes over the pairs.")
    learning_rate: Annotated[float, Search(1e-4, 3e-2, log=True)] = Field(
        3e-3, gt=0, le=0.1, description="Adam's rate at the start; it falls evenly to zero."
    )
    batch_size: int = Field(256, ge=1, le=65_536, description="The most pairs in one step.")
    tag_decay: Annotated[float, Search(1e-5, 1e-2, log=True)] = Field(
        3e-4, ge=0, le=1, description="An L2 penalty on each tag's own weights; the paper has none."
    )
    loss: Literal["absolute", "squared"] = Field("absolute", description="The error to minimise.")


class TagDL(RelevanceModel):
    params_type = TagDLParams

    @classmethod
    def fit(
        cls, features: Features, answers: Answers, params: TagDLParams, progress: Progress
    ) -> tuple[dict[str, PairTable], Arrays]:
        answers = answers.scored()
        items, tags, pair = answers.pairs()
        means = np.bincount(pair, (answers.scores - 1) / 4) / np.bincount(pair)
        tables = {name: features.tables[name] for name in PAPER_FEATURES}
        values = values_at(tables, items, tags)
        scaling = standardiser(values)
        inputs = standardised(values, scaling)
        rated, rows = np.unique(tags, return_inverse=True)
        weights = _train(inputs, rows, means.astype(np.float32), params, progress)
        # A tag that nobody rated keeps the weights that all tags started with: zeros.
        by_tag = np.zeros((features.tags + 1, params.hidden), np.float32)
        by_tag[rated] = weights["by_tag"]
        weights |= {"by_tag": by_tag, "scaling": scaling}
        return tables, weights | fit_readout(_forward(weights, inputs, tags)[pair], answers.scores, params)

    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        inputs = standardised(values, self.weights["scaling"])
        return read_out(_forward(self.weights, inputs, tags), self.weights)


def _forward(weights: dict[str, Any], inputs: Any, tags: Any) -> Any:
    """On numpy arrays and torch tensors alike. Looking up a tag's row equals a one-hot input."""
    hidden = (inputs @ weights["first"] + weights["first_bias"] + weights["by_tag"][tags]).clip(0)
    hidden = (hidden @ weights["second"] + weights["second_bias"]).clip(0)
    return hidden @ weights["last"] + weights["last_bias"]


@one_thread()
def _train(
    inputs: np.ndarray, tags: np.ndarray, targets: np.ndarray, params: TagDLParams, progress: Progress
) -> Arrays:
    import torch

    device = best_device()
    progress.fact("device", device)
    random = np.random.default_rng(params.seed)
    width, hidden = inputs.shape[1], params.hidden
    start = {
        "first": random.uniform(-1, 1, (width, hidden)) / width**0.5,
        "first_bias": np.zeros(hidden),
        "by_tag": np.zeros((tags.max() + 1, hidden)),
        "second": random.uniform(-1, 1, (hidden, hidden)) / hidden**0.5,
        "second_bias": np.zeros(hidden),
        "last": random.uniform(-1, 1, hidden) / hidden**0.5,
        "last_bias": np.full(1, targets.mean()),
    }
    weights = {
        name: torch.tensor(array, dtype=torch.float32, device=device, requires_grad=True)
        for name, array in start.items()
    }
    x, t, y = (torch.tensor(array, device=device) for array in (inputs, tags, targets))
    shared = [tensor for name, tensor in weights.items() if name != "by_tag"]
    groups: list[dict[str, Any]] = [
        {"params": shared},
        {"params": [weights["by_tag"]], "weight_decay": params.tag_decay},
    ]
    optimiser = torch.optim.Adam(groups, lr=params.learning_rate, fused=True)
    size = min(params.batch_size, max(len(targets) // LEAST_BATCHES, 1))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, params.epochs * -(-len(targets) // size))
    loss_of = torch.nn.functional.l1_loss if params.loss == "absolute" else torch.nn.functional.mse_loss
    for epoch in range(params.epochs):
        progress.step(epoch / params.epochs, f"Epoch {epoch + 1} of {params.epochs}")
        losses = []
        for batch in torch.tensor(random.permutation(len(targets)), device=device).split(size):
            loss = loss_of(_forward(weights, x[batch], t[batch]), y[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.detach())
        progress.curve("training loss", epoch + 1, torch.stack(losses).mean().item())
    return {name: tensor.detach().cpu().numpy() for name, tensor in weights.items()}
