"""Makes a published sentence encoder into the 8-bit ONNX file that `TextEncoder` runs, once a machine."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from hashlib import sha256
from pathlib import Path

import numpy as np
from filelock import FileLock

from core.progress import Progress
from recommender.learning.encoders.hub import blaming, locate
from recommender.learning.encoders.text import TextEncoder

FORMAT = 2  # part of every key, so a change that alters the vectors has them computed again
MOST_TOKENS = 128
PROBE = "A text of another length than the traced one, to compare the converted encoder with its source."


def converted(name: str, progress: Progress) -> Path:
    """The file's stem is the encoder's key. `name` may be such a file already."""
    from huggingface_hub import cached_assets_path

    source = locate(name)
    if source.path.is_file():
        with blaming(name):
            if TextEncoder.open(source.path).key != source.path.stem:
                raise ValueError("a converted encoder must keep its file name")
        return source.path
    key = sha256(f"{FORMAT} {source.fingerprint()}".encode()).hexdigest()[:32]
    with blaming(name):
        path = cached_assets_path("tagsite", "encoders") / f"{key}.onnx"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                progress.log(f"Preparing the encoder {name}, which is done once.")
                with tempfile.TemporaryDirectory(dir=path.parent) as scratch, _quietly():
                    _convert(source.path, key, Path(scratch)).replace(path)
    return path


def _convert(folder: Path, key: str, scratch: Path) -> Path:
    import onnx
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    from recommender.learning.encoders.network import TorchNetwork

    network, exported, small = TorchNetwork(folder, "cpu"), scratch / "float.onnx", scratch / "small.onnx"
    tokenizer = network.published.tokenizer
    example, probe = (tokenizer(text)["input_ids"] for text in ("An example", PROBE))
    expected = network.run([probe])[0]
    network.shrink_table()
    torch.onnx.export(
        network,
        (torch.tensor([example]),),
        exported,
        input_names=["tokens"],
        dynamic_axes={"tokens": {1: "length"}},
        dynamo=False,
    )
    quantize_dynamic(
        optimize_model(str(exported), opt_level=1).model,
        small,
        op_types_to_quantize=["MatMul", "Attention"],
        per_channel=True,
        reduce_range=True,  # or sums overflow on processors without VNNI
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    model = onnx.load(small)
    facts = {
        "key": key,
        "tokenizer": tokenizer.backend_tokenizer.to_str(),
        "width": str(len(expected)),
        "tokens": str(min(network.published.max_seq_length or MOST_TOKENS, MOST_TOKENS)),
    }
    onnx.helper.set_model_props(model, facts)
    onnx.save(model, small)
    if not TextEncoder.open(small).encode([PROBE])[0] @ expected > 0.9 * np.linalg.norm(expected):
        raise ValueError("its vectors change too much in 8 bits")
    return small


@contextmanager
def _quietly() -> Iterator[None]:
    """The converters warn of much that no user can act on. The result is checked instead."""
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
