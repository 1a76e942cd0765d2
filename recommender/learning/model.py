"""What every model, suggester or relevance, has in common: its parameters, and being stored as arrays."""

from abc import ABC
from dataclasses import dataclass, fields
from types import UnionType
from typing import Any, ClassVar, Self, get_args, get_origin

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array

from core.errors import Refusal

Arrays = dict[str, np.ndarray]  # by name: all that can be stored of a model, or shared between runs


class NotEnoughData(Refusal):
    """The message tells the user what is missing."""


@dataclass(frozen=True)
class Search:
    """Marks a parameter as tunable: `ridge: Annotated[float, Search(1, 1000, log=True)]`."""

    low: float
    high: float
    log: bool = False


class Params(BaseModel):
    """Typed parameters. They drive `--set`, the admin's form, the API and the tuning space."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and data give the same model.")


class Storable:
    """A dataclass whose fields are saved as numeric arrays, each in the way that its annotation says."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def save(self) -> Arrays:
        state: Arrays = {}
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if isinstance(value, Storable | dict):
                state |= nest(name, value if isinstance(value, dict) else value.save())
            elif isinstance(value, csr_array):
                state |= pack_sparse(name, value)
            elif value is not None:
                state[name] = pack_json(value) if isinstance(value, list) else np.ascontiguousarray(value)
        return state

    @classmethod
    def load(cls, state: Arrays) -> Self:
        """The arrays may be read-only."""
        return cls(**{field.name: _unpack(field.name, field.type, state) for field in fields(cls)})


def _unpack(name: str, kind: Any, state: Arrays) -> Any:
    if isinstance(kind, UnionType):  # with None
        return _unpack(name, get_args(kind)[0], state) if name in state or unnest(name, state) else None
    kind = get_origin(kind) or kind
    if kind is csr_array:
        return unpack_sparse(name, state)
    if issubclass(kind, Storable | dict):
        return unnest(name, state) if kind is dict else kind.load(unnest(name, state))
    if kind is list:
        return unpack_json(state[name])
    return state[name] if kind is np.ndarray else state[name].item()


class Model(Storable, ABC):
    """A fitted model. Its module imports heavy libraries only inside the code that needs them."""

    params_type: ClassVar[type[Params]] = Params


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
