"""The thesis's networks in PyTorch. Work for one item, or one tag, is done once a batch, not once a pair."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from recommender.learning.model import Arrays
from recommender.learning.suggesters.neural.examples import Batch, Examples
from recommender.learning.suggesters.neural.params import GMFParams, MLPParams, NeuralParams
from recommender.learning.suggesters.neural.scoring import TrainedNetwork, bags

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
