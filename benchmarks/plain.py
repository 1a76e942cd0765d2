"""The thesis's models written the obvious way, to be timed beside ours.

Like the thesis, they know an item by its row in the training data.
"""

from itertools import pairwise

import numpy as np
import torch
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from recommender.learning.suggesters.base import Items


class PlainHybrid:
    """Making one fits it."""

    def __init__(self, items: Items, seed: int = 0) -> None:
        self.autotags = items["autotags"]
        with threadpool_limits(1, "blas"):
            self.als = AlternatingLeastSquares(factors=178, regularization=8.6, alpha=89, random_state=seed)
            self.als.fit(csr_matrix(items.tags), show_progress=False)
        self.bayes = OneVsRestClassifier(MultinomialNB(alpha=3.5)).fit(items["autotags"], items.tags)

    def score(self, rows: np.ndarray) -> np.ndarray:
        from_tags = self.als.user_factors[rows] @ self.als.item_factors.T
        return np.maximum(from_tags, 0.38 * self.bayes.predict_proba(self.autotags[rows]))


class PairNetwork(nn.Module):
    def __init__(self, item_count: int, tag_count: int, autotag_count: int) -> None:
        super().__init__()
        self.gmf_items, self.gmf_tags = (
            nn.Sequential(nn.Embedding(count, 94), nn.BatchNorm1d(94), nn.Dropout(0.2))
            for count in (item_count, tag_count)
        )
        self.mlp_items, self.mlp_tags = (
            nn.Sequential(nn.Embedding(count, 256), nn.Dropout(0.2)) for count in (item_count, tag_count)
        )
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise([2 * 256 + autotag_count, 750, 350, 96]):
            self.layers.extend(nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(0.2)))
        self.output = nn.Linear(94 + 96, 1)

    def forward(self, items: Tensor, autotags: Tensor, tags: Tensor) -> Tensor:
        gmf = self.gmf_items(items) * self.gmf_tags(tags)
        mlp = self.layers(torch.cat([self.mlp_items(items), self.mlp_tags(tags), autotags], dim=1))
        return self.output(torch.cat([gmf, mlp], dim=1))[:, 0]


class PlainNeuMF:
    """Untrained until `epoch` is called."""

    def __init__(self, items: Items, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.rng = np.random.default_rng(seed)
        self.tags, self.autotags = items.tags, torch.tensor(items["autotags"].toarray())
        self.network = PairNetwork(*items.tags.shape, items["autotags"].shape[1])
        self.optimiser = torch.optim.Adam(self.network.parameters(), lr=0.001)

    def epoch(self) -> float:
        """Every present tag and four absent ones for each, in batches of 256. Returns the mean loss."""
        rows, present = self.tags.nonzero()
        items = np.tile(rows, 5).astype(np.int64)
        tags = np.concatenate([present, self.rng.integers(self.tags.shape[1], size=4 * len(rows))])
        pairs = torch.tensor(items), torch.tensor(tags), torch.tensor(self.tags[items, tags])
        self.network.train()
        losses = []
        for batch in torch.randperm(len(items)).tensor_split(max(1, len(items) // 256)):
            item, tag, label = (column[batch] for column in pairs)
            logits = self.network(item, self.autotags[item], tag)
            loss = nn.functional.binary_cross_entropy_with_logits(logits, label)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.item())
        return float(np.mean(losses))

    @torch.no_grad()
    def score(self, rows: np.ndarray) -> np.ndarray:
        self.network.eval()
        tags = torch.arange(self.tags.shape[1])
        items = (torch.full_like(tags, row) for row in rows.tolist())
        return (
            torch.stack([self.network(item, self.autotags[item], tags) for item in items]).sigmoid().numpy()
        )
