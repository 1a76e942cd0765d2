"""A sentence encoder as it was published, in torch: to convert, or to run on a GPU."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from recommender.learning.encoders.text import Passage


def sentence_transformer(folder: Path, device: str, **options: Any) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()  # the run has its own
    return SentenceTransformer(str(folder), device=device, local_files_only=True, **options)


class SmallTable(torch.nn.Module):
    """Tokens' vectors in 8 bits, each with its own scale."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        self.scales = torch.cat([rows.abs().amax(1, keepdim=True) for rows in table.split(4096)]) / 127
        parts = zip(table.split(4096), self.scales.clamp(min=1e-12).split(4096), strict=True)
        self.steps = torch.cat([(rows / scales).round().to(torch.int8) for rows, scales in parts])

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        look_up = torch.nn.functional.embedding
        return look_up(tokens, self.steps).float() * look_up(tokens, self.scales)


class TorchNetwork(torch.nn.Module):
    def __init__(self, folder: Path, device: str) -> None:
        super().__init__()
        plain = {"attn_implementation": "eager", "dtype": torch.float32}
        self.published = sentence_transformer(folder, device, model_kwargs=plain)
        self.eval()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.published({"input_ids": tokens})["sentence_embedding"]

    def shrink_table(self) -> None:
        """It is most of a multilingual encoder, and converting makes a dozen copies."""
        model = self.published[0].auto_model
        model.set_input_embeddings(SmallTable(model.get_input_embeddings().weight.detach()))

    @torch.no_grad()
    def run(self, passages: Sequence[Passage]) -> np.ndarray:
        """Passages of one length go together, so nothing is padded."""
        by_length = defaultdict(list)
        for row, passage in enumerate(passages):
            by_length[len(passage)].append(row)
        vectors: dict[int, np.ndarray] = {}
        for rows in by_length.values():
            tokens = torch.tensor([passages[row] for row in rows], device=self.published.device)
            batches = [self(batch) for batch in tokens.split(256)]
            vectors.update(zip(rows, torch.cat(batches).cpu().numpy(), strict=True))
        return np.array([vectors[row] for row in range(len(passages))])
