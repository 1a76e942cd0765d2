"""The thesis's networks in PyTorch, and their training: Adam, until withheld tags are found no more often.

Work for one item, or one tag, is done once a batch, not once a pair.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits

from core.progress import Progress
from recommender.learning.model import Arrays
from recommender.learning.processor import best_device, use_bfloat16
from recommender.learning.suggesters.base import Items, best, strike_out
from recommender.learning.suggesters.matrices import (
    entry_rows,
    keep_entries,
    most_used,
    rank_in_row,
    row_sizes,
)
from recommender.learning.suggesters.neural.params import GMFParams, MLPParams, NeuMFParams, NeuralParams
from recommender.learning.suggesters.neural.scoring import TrainedNetwork, bags

VALIDATION_ITEMS = 500
# Tags in one epoch at most, so that a huge collection trains in minutes too.
EPOCH_TAGS = 250_000
# Steps in one epoch at least, so that a small collection trains at all.
EPOCH_STEPS = 32


@dataclass
class Batch:
    """One row a present tag."""

    items: np.ndarray
    bags: csr_array  # a random part of the item's other tags
    autotags: csr_array
    tags: np.ndarray  # the present tag, then those drawn as absent
    counted: np.ndarray  # false where a tag drawn as absent is present after all


class Examples:
    def __init__(self, items: Items, params: NeuralParams) -> None:
        self.rng = np.random.default_rng(params.seed)
        self.tag_columns = most_used(items.tags, params.vocabulary)
        autotags = items.blocks.get("autotags", items.tags[:, :0])  # gmf reads none
        self.autotag_columns = most_used(autotags, params.vocabulary)
        tags = items.tags[:, self.tag_columns].sorted_indices()
        tagged = np.flatnonzero(row_sizes(tags))
        tags, self.autotags = tags[tagged], autotags[tagged][:, self.autotag_columns]

        rows, sizes = entry_rows(tags), row_sizes(tags)
        chosen = self.rng.permutation(len(tagged))[: min(VALIDATION_ITEMS, len(tagged) // 10)]
        withheld = np.isin(rows, chosen) & (rank_in_row(tags, self.rng.random(tags.nnz)) >= sizes[rows] // 2)
        self.tags = keep_entries(tags, ~withheld)
        self.withheld = keep_entries(tags, withheld)[chosen]
        self.validation = Items(self.tags[chosen], autotags=self.autotags[chosen])

    def epoch(self, params: NeuralParams) -> Iterator[tuple[float, Batch]]:
        """Batches, each with the share of the epoch that precedes it."""
        rows, tag_count = entry_rows(self.tags), self.tags.shape[1]
        present = rows * tag_count + self.tags.indices  # one number a pair, rising, to search in
        order = self.rng.permutation(len(rows))[:EPOCH_TAGS]
        size = min(params.batch_size // (1 + params.negatives), max(16, len(order) // EPOCH_STEPS))
        size = max(2, size)  # batch norm needs two rows
        batches = np.array_split(order, max(1, len(order) // size))
        for number, entries in enumerate(batches):
            items, targets = rows[entries], self.tags.indices[entries]
            tags = self.rng.integers(tag_count, size=(len(items), 1 + params.negatives))
            pairs = items[:, None] * tag_count + tags
            counted = present.take(present.searchsorted(pairs), mode="clip") != pairs
            tags[:, 0], counted[:, 0] = targets, True
            batch = Batch(items, self._thinned(items, targets), self.autotags[items], tags, counted)
            yield number / len(batches), batch

    def _thinned(self, items: np.ndarray, targets: np.ndarray) -> csr_array:
        """Each item keeps a share of its own, so the network meets every case from no tags to nearly all."""
        tags = self.tags[items]
        rows = entry_rows(tags)
        kept = self.rng.random(tags.nnz) < self.rng.random(len(items))[rows]
        return bags(keep_entries(tags, kept & (tags.indices != targets[rows])))

    def recall(self, model: TrainedNetwork) -> float:
        """Recall@10 of the withheld tags. Among few tags the list is shorter, or it would hold them all."""
        scores = model.score(self.validation)
        strike_out(scores, self.validation.tags)
        columns, _ = best(scores, min(10, 1 + scores.shape[1] // 10))
        return float(np.take_along_axis(self.withheld.toarray(), columns, axis=1).sum() / self.withheld.nnz)


FOLD_IN_RIDGE = 1.0


def _table(rows: int, size: int, spread: float = 0.05) -> nn.Parameter:
    return nn.Parameter(torch.empty(rows, size).uniform_(-spread, spread))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy(order="C")


def _product(matrix: csr_array, table: Tensor) -> Tensor:
    columns, starts = (
        torch.tensor(part, device=table.device).long() for part in (matrix.indices, matrix.indptr)
    )
    values = torch.tensor(matrix.data, device=table.device)
    return functional.embedding_bag(columns, table, starts[:-1], mode="sum", per_sample_weights=values)


class TagSumVectors(nn.Module):
    """An item's vector is a sum over its tags, so an unseen item has one too."""

    def __init__(self, examples: Examples, size: int) -> None:
        super().__init__()
        self.table, self.offset = _table(examples.tags.shape[1], size), _table(1, size)

    def forward(self, batch: Batch) -> Tensor:
        return _product(batch.bags, self.table) + self.offset

    def from_tags(self) -> tuple[Tensor, Tensor]:
        return self.table, self.offset[0]


class FreeVectors(nn.Module):
    """Each item learns a vector of its own. Ridge regression from tags to those vectors folds others in."""

    def __init__(self, examples: Examples, size: int) -> None:
        super().__init__()
        self.table, self.bags = _table(examples.tags.shape[0], size), bags(examples.tags)

    def forward(self, batch: Batch) -> Tensor:
        return functional.embedding(
            torch.tensor(batch.items, device=self.table.device), self.table, sparse=True
        )

    @cached_property
    def gram(self) -> tuple[np.ndarray, bool]:
        gram = (self.bags.T @ self.bags).toarray()
        gram[np.diag_indices_from(gram)] += FOLD_IN_RIDGE
        return cho_factor(gram, overwrite_a=True)

    def from_tags(self) -> tuple[Tensor, Tensor]:
        mean = self.table.mean(dim=0)
        weights = cho_solve(self.gram, self.bags.T @ _array(self.table - mean))
        return torch.tensor(weights, device=mean.device), mean


ITEM_VECTORS: dict[str, type[TagSumVectors | FreeVectors]] = {"from_tags": TagSumVectors, "free": FreeVectors}


class GMFPart(nn.Module):
    def __init__(self, examples: Examples, params: GMFParams) -> None:
        super().__init__()
        size = params.gmf_size
        self.items = ITEM_VECTORS[params.item_vectors](examples, size)
        self.tags = _table(examples.tags.shape[1], size)
        self.item_norm, self.tag_norm = nn.BatchNorm1d(size, eps=1e-3), nn.BatchNorm1d(size, eps=1e-3)
        self.dropout, self.output = nn.Dropout(params.dropout), nn.Linear(size, 1, bias=False)

    def forward(self, batch: Batch, tags: Tensor, places: Tensor) -> Tensor:
        items = self.dropout(self.item_norm(self.items(batch))) * self.output.weight
        vectors = self.dropout(self.tag_norm(self.tags.index_select(0, tags)))
        return (functional.embedding(places, vectors) * items[:, None]).sum(dim=2)

    def export(self) -> Arrays:
        (from_tags, offset), norm = self.items.from_tags(), self.item_norm
        # In evaluation, batch norm is a scale and a shift. The shift belongs in the offset, once.
        origin = norm(torch.zeros_like(from_tags[:1]))
        return {
            "from_tags": _array(norm(from_tags) - origin),
            "offset": _array(norm(offset[None])[0]),
            "tags": _array((self.tag_norm(self.tags) * self.output.weight).T),
        }


class MLPPart(nn.Module):
    def __init__(self, examples: Examples, params: MLPParams) -> None:
        super().__init__()
        size, units = params.mlp_size, params.units()
        self.items = ITEM_VECTORS[params.item_vectors](examples, size)
        # Tags that start far apart switch different units on, so the layers can tell them apart at once.
        self.tags = _table(examples.tags.shape[1], size, spread=0.8)
        # These three are the first layer, cut where its inputs meet.
        self.item_share, self.tag_share = nn.Linear(size, units[0]), nn.Linear(size, units[0], bias=False)
        self.autotag_share = _table(examples.autotags.shape[1], units[0])
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(units))
        self.dropout, self.output = nn.Dropout(params.dropout), nn.Linear(units[-1], 1, bias=False)

    def forward(self, batch: Batch, tags: Tensor, places: Tensor) -> Tensor:
        items = self.item_share(self.dropout(self.items(batch))) + _product(
            batch.autotags, self.autotag_share
        )
        vectors = self.tag_share(self.dropout(self.tags.index_select(0, tags)))
        units = functional.embedding(places, vectors).add_(items[:, None]).flatten(end_dim=1)
        for layer in [*self.layers, self.output]:
            units = layer(self.dropout(units.relu()))
        return units.view(places.shape)

    def export(self) -> Arrays:
        from_tags, offset = self.items.from_tags()
        state = {
            "from_tags": from_tags @ self.item_share.weight.T,
            "from_autotags": self.autotag_share,
            "offset": self.item_share(offset),
            "tags": self.tag_share(self.tags).T,
        }
        for number, layer in enumerate([*self.layers, self.output]):
            state[f"weight.{number}"] = layer.get_parameter("weight")
            state[f"bias.{number}"] = (
                torch.zeros(1, 1) if layer is self.output else layer.get_parameter("bias")[:, None]
            )
        return {name: _array(tensor) for name, tensor in state.items()}


class Network(nn.Module):
    """One sigmoid unit over the joined outputs of its parts, which is the sum of a logit from each."""

    def __init__(self, examples: Examples, params: NeuralParams) -> None:
        super().__init__()
        self.gmf = GMFPart(examples, params) if isinstance(params, GMFParams) else None
        self.mlp = MLPPart(examples, params) if isinstance(params, MLPParams) else None
        # The log odds of a present tag among the examples.
        self.bias = nn.Parameter(torch.tensor([-np.log(params.negatives)], dtype=torch.float32))

    def forward(self, batch: Batch) -> Tensor:
        # The batch's distinct tags, and each pair's place among them.
        tags, places = (
            torch.tensor(part, device=self.bias.device) for part in np.unique(batch.tags, return_inverse=True)
        )
        if len(tags) == 1:  # Batch norm needs two rows.
            tags = tags.repeat(2)
        return sum((part(batch, tags, places) for part in self.children()), self.bias)

    @torch.no_grad()
    def start_from(self, gmf: "Network", mlp: "Network", gmf_share: float) -> None:
        self.gmf, self.mlp = gmf.gmf, mlp.mlp
        for part, share in (self.gmf, gmf_share), (self.mlp, 1 - gmf_share):
            assert part is not None
            part.output.weight.mul_(share)
        self.bias.copy_(gmf_share * gmf.bias + (1 - gmf_share) * mlp.bias)

    @torch.no_grad()
    def export(self, tag_columns: np.ndarray, autotag_columns: np.ndarray) -> TrainedNetwork:
        self.eval()
        gmf, mlp = (part.export() if part else {} for part in (self.gmf, self.mlp))
        return TrainedNetwork(gmf, mlp, _array(self.bias), tag_columns, autotag_columns)


def train(items: Items, params: NeuralParams, progress: Progress) -> TrainedNetwork:
    device = best_device()
    progress.fact("device", device)
    examples = Examples(items, params)
    with _torch_settings(params.seed):
        if isinstance(params, NeuMFParams) and params.pretrain:
            gmf = Trainer(examples, _part_of(params, GMFParams), device).run(progress.part(0, 0.3), "gmf ")
            mlp = Trainer(examples, _part_of(params, MLPParams), device).run(progress.part(0.3, 0.7), "mlp ")
            trainer = Trainer(examples, params, device)
            trainer.network.start_from(gmf, mlp, params.gmf_share)
            network = trainer.run(progress.part(0.7, 1), pretrained=True)
        else:
            network = Trainer(examples, params, device).run(progress)
    return network.export(examples.tag_columns, examples.autotag_columns)


def _part_of(params: NeuMFParams, part: type[NeuralParams]) -> NeuralParams:
    return part(**params.model_dump(include=set(part.model_fields)))


@contextmanager
def _torch_settings(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):  # Every random number is drawn on the CPU.
        torch.default_generator.manual_seed(seed)
        # Adam's moments for rarely seen tags decay into denormal numbers, which a CPU is very slow with.
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


class Trainer:
    def __init__(self, examples: Examples, params: NeuralParams, device: str) -> None:
        self.examples, self.params, self.device = examples, params, device
        self.network = Network(examples, self.params).to(device)

    def run(self, progress: Progress, prefix: str = "", pretrained: bool = False) -> Network:
        """The network as it was after its best epoch. `prefix` starts the names of its curves."""
        params, optimisers = self.params, self._optimisers()
        best_recall, best_epoch = self._recall() if pretrained else -1.0, 0
        best_weights = deepcopy(self.network.state_dict())
        for epoch in range(1, params.epochs + 1):
            part = progress.part((epoch - 1) / params.epochs, epoch / params.epochs)
            loss = self._epoch(optimisers, part, f"Training {prefix}epoch {epoch}")
            progress.curve(f"{prefix}loss", epoch, loss)
            if not len(self.examples.validation):  # Too few items to spare any, so every epoch runs.
                continue
            recall = self._recall()
            progress.curve(f"{prefix}validation recall", epoch, recall)
            if recall >= best_recall:
                best_recall, best_epoch, best_weights = recall, epoch, deepcopy(self.network.state_dict())
            elif epoch - best_epoch >= params.patience:
                break
            else:
                for optimiser in optimisers:
                    optimiser.param_groups[0]["lr"] *= params.rate_decay
        if len(self.examples.validation):
            progress.log(f"Kept {prefix}epoch {best_epoch}, with a validation recall of {best_recall:.3f}.")
            self.network.load_state_dict(best_weights)
        return self.network

    def _optimisers(self) -> list[torch.optim.Optimizer]:
        """A step touches only the item vectors that it used, however many items there are."""
        free = [module.table for module in self.network.modules() if isinstance(module, FreeVectors)]
        rest = [weights for weights in self.network.parameters() if not any(weights is t for t in free)]
        dense = torch.optim.Adam(rest, self.params.learning_rate, fused=True)
        return [dense, torch.optim.SparseAdam(free, self.params.learning_rate)] if free else [dense]

    def _epoch(self, optimisers: list[torch.optim.Optimizer], progress: Progress, message: str) -> float:
        self.network.train()
        losses = []
        for done, batch in self.examples.epoch(self.params):
            progress.step(done, message)
            with torch.autocast("cpu", enabled=use_bfloat16(self.device)):
                logits = self.network(batch).float()
            labels = torch.zeros_like(logits)
            labels[:, 0] = 1
            loss = binary_cross_entropy_with_logits(logits, labels, torch.tensor(batch.counted).to(logits))
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    def _recall(self) -> float:
        if not len(self.examples.validation):
            return 0.0
        return self.examples.recall(
            self.network.export(self.examples.tag_columns, self.examples.autotag_columns)
        )
