"""Trains a set network to name the tags that are withheld from an item, afresh at each step."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn import functional

from core.progress import Progress
from recommender.learning.precision import use_bfloat16
from recommender.learning.suggesters.blend.descent import batches, descend, trainable
from recommender.learning.suggesters.blend.network import POOLING, Network
from recommender.learning.suggesters.blend.tables import inputs, places
from recommender.learning.suggesters.blocks import Items
from recommender.learning.suggesters.matrices import column_sizes, entry_rows, most_used

MOST_INPUTS, MOST_TAGS = 6000, 3000
RATE = 0.01  # for the largest batch
CONTENT_DROPOUT = 0.15
BARE = 0.04  # the share of examples that lose all their content
BATCH = 512
EXAMPLES_AN_EPOCH = 40_000  # An epoch over more items than this sees a sample.


def fit_network(
    items: Items, width: int, epochs: int, rng: np.random.Generator, progress: Progress
) -> Network:
    matrix, tag_count = inputs(items), items.tags.shape[1]
    input_rows = places(most_used(matrix, MOST_INPUTS), matrix.shape[1])
    tag_rows = places(most_used(items.tags, MOST_TAGS), tag_count)
    uses = column_sizes(items.tags) + 1.0
    row_uses = np.maximum(np.bincount(tag_rows, uses), 1)

    embeddings = trainable(rng.standard_normal((input_rows.max() + 1, width), np.float32) * 0.1)
    outputs = trainable(rng.standard_normal((len(row_uses), width), np.float32) * 0.01)
    bias, row_bias = trainable(np.zeros(width)), trainable(np.log(row_uses) - np.log(row_uses).mean())
    size = int(np.clip(len(items) // 16, 64, BATCH))
    rate = RATE * (size / BATCH) ** 0.5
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
        logits.backward(_softmax_gradient(logits.detach().float(), *cells, kept[is_tag]))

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


def _softmax_gradient(
    logits: torch.Tensor, rows: np.ndarray, columns: np.ndarray, kept: np.ndarray
) -> torch.Tensor:
    """Of the withheld tags' cross-entropy among the tags not kept. Autograd would need dense targets."""
    shown = kept & (columns > 0)
    logits.numpy()[rows[shown], columns[shown]] = -30
    withheld = np.bincount(rows[~kept], minlength=len(logits)).astype(np.float32)
    gradient = logits.softmax(1).mul_(torch.from_numpy(withheld)[:, None])
    np.subtract.at(gradient.numpy(), (rows[~kept], columns[~kept]), np.float32(1))
    return gradient
