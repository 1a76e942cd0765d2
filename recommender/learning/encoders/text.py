"""Turns texts into vectors, without torch. An encoder is one ONNX file, which holds its tokenizer too."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

MOST_PASSAGES = 256  # about 25,000 words; a longer text is read in as many passages, spread over all of it
BYTES_A_TOKEN = 1300  # in a loaded tokenizer, which can outweigh the network

Passage = list[int]
Network = Callable[[Sequence[Passage]], np.ndarray]


class TextEncoder:
    def __init__(self, model: bytes) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are too short to share out; callers run several at once
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        facts = self._session.get_modelmeta().custom_metadata_map
        self.key: str = facts["key"]
        self.width = int(facts["width"])
        self._tokenizer = Tokenizer.from_str(facts["tokenizer"])
        self.nbytes = 2 * len(model) + BYTES_A_TOKEN * self._tokenizer.get_vocab_size()  # about, once loaded
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        framed = self._tokenizer.encode("a")
        own = [place for place, sequence in enumerate(framed.sequence_ids) if sequence == 0]
        self._before, self._after = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]
        self._room = int(facts["tokens"]) - len(self._before) - len(self._after)

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(path.read_bytes())

    def encode(self, texts: Sequence[str], network: Network | None = None) -> np.ndarray:
        """A float32 unit vector for each text, the mean of its passages', and zeros for an empty one."""
        cut = [self.cut(text) for text in texts]
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        if passages := [passage for one in cut for passage in one]:
            owners = np.repeat(np.arange(len(cut)), [len(one) for one in cut])
            np.add.at(vectors, owners, _unit((network or self._run)(passages)))
        return _unit(vectors)

    def passages(self, text: str) -> np.ndarray:
        """A unit vector for each passage."""
        return _unit(self._run(self.cut(text)))

    def cut(self, text: str) -> list[Passage]:
        """Into passages of like length, each as short as the network needs."""
        whole = text.encode(errors="replace").decode()  # the tokenizer refuses half a surrogate pair
        tokens = self._tokenizer.encode(whole, add_special_tokens=False).ids if text.strip() else []
        count = -(-len(tokens) // self._room)
        chosen = np.linspace(0, count - 1, MOST_PASSAGES).round() if count > MOST_PASSAGES else range(count)
        return [
            [*self._before, *tokens[n * len(tokens) // count : (n + 1) * len(tokens) // count], *self._after]
            for n in map(int, chosen)
        ]

    def _run(self, passages: Sequence[Passage]) -> np.ndarray:
        # One at a time: 8-bit arithmetic scales a batch as a whole, so a vector would depend on the others.
        vectors = np.empty((len(passages), self.width), dtype=np.float32)
        for row, passage in enumerate(passages):
            vectors[row] = self._session.run(None, {"tokens": np.array([passage], dtype=np.int64)})[0][0]
        return vectors


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
