"""What every model, suggester or relevance, has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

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


class Model(ABC):
    """A fitted model. Its module imports heavy libraries only inside the code that needs them."""

    params_type: ClassVar[type[Params]] = Params

    @abstractmethod
    def save(self) -> Arrays:
        """Everything that `load` needs, as numeric arrays; `packing` turns other things into those."""

    @classmethod
    @abstractmethod
    def load(cls, state: Arrays) -> Self:
        """The model that `save` described. The arrays may be read-only."""
