"""Puts JSON values, sparse matrices and inner models into a model's state, and takes them out."""

from typing import Any

import numpy as np
import orjson
from scipy.sparse import csr_array

from recommender.learning.model import Arrays


def pack_json(value: Any) -> np.ndarray:
    return np.frombuffer(orjson.dumps(value), dtype=np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    return orjson.loads(array.tobytes())


def nest(prefix: str, state: Arrays) -> Arrays:
    return {f"{prefix}.{key}": array for key, array in state.items()}


def unnest(prefix: str, state: Arrays) -> Arrays:
    start = f"{prefix}."
    return {key.removeprefix(start): array for key, array in state.items() if key.startswith(start)}


def pack_sparse(name: str, matrix: csr_array) -> Arrays:
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
    return nest(name, {**parts, "shape": np.array(matrix.shape)})


def unpack_sparse(name: str, state: Arrays) -> csr_array:
    parts = unnest(name, state)
    return csr_array((parts["data"], parts["indices"], parts["indptr"]), shape=tuple(parts["shape"]))
