"""The parameters of the thesis's three networks."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator, model_validator

from recommender.learning.model import Params, Search

MAX_UNITS = 2048


class NeuralParams(Params):
    thesis: ClassVar[dict[str, Any]] = {
        "item_vectors": "free",
        "gmf_size": 94,
        "mlp_size": 256,
        "layers": "750,350,96",
        "dropout": 0.2,
        "negatives": 4,
        "batch_size": 256,
        "learning_rate": 0.001,
        "rate_decay": 1.0,
        "epochs": 100,
        "patience": 10,
    }

    preset: Literal["default", "thesis"] = Field(
        "default", description="With thesis, each parameter that is not given takes the thesis's value."
    )
    item_vectors: Literal["from_tags", "free"] = Field(
        "from_tags",
        description="An item's vector is built from a random part of its tags, or is free, as in the thesis.",
    )
    dropout: Annotated[float, Search(0, 0.5)] = Field(
        0.1, ge=0, le=0.9, description="The share of units that each training step silences."
    )
    negatives: int = Field(15, ge=1, le=255, description="Absent tags drawn for each tag that is present.")
    batch_size: int = Field(
        8192, ge=32, le=65_536, description="Item-tag pairs a step. Small collections use fewer."
    )
    learning_rate: Annotated[float, Search(3e-4, 3e-2, log=True)] = Field(
        0.005, ge=1e-6, le=0.1, description="Adam's first step size."
    )
    rate_decay: float = Field(
        0.5, ge=0.01, le=1, description="Multiplies the learning rate after an epoch that brought no gain."
    )
    epochs: int = Field(30, ge=1, le=1000, description="The most passes over the data.")
    patience: int = Field(4, ge=1, le=100, description="Stop after this many epochs in a row with no gain.")
    vocabulary: int = Field(
        4000, ge=2, le=10_000, description="How many of the most used tags, and of autotags, it learns."
    )

    @model_validator(mode="before")
    @classmethod
    def _preset_fills_in_the_rest(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("preset") != "thesis":
            return given
        return {name: value for name, value in cls.thesis.items() if name in cls.model_fields} | given


class GMFParams(NeuralParams):
    gmf_size: Annotated[int, Search(16, 256, log=True)] = Field(
        94, ge=1, le=1024, description="The length of the vectors that gmf multiplies."
    )


class MLPParams(NeuralParams):
    thesis = NeuralParams.thesis | {"learning_rate": 0.002}

    mlp_size: Annotated[int, Search(16, 256, log=True)] = Field(
        64, ge=1, le=1024, description="The length of the vectors that enter the layers."
    )
    layers: str = Field(
        "128,32",
        pattern=r"^ *[0-9]{1,6} *(, *[0-9]{1,6} *){0,5}$",
        description="The units in each of up to six layers, with commas between.",
    )

    @field_validator("layers")
    @classmethod
    def _layers_are_of_sane_size(cls, layers: str) -> str:
        if not all(1 <= int(units) <= MAX_UNITS for units in layers.split(",")):
            raise ValueError(f"a layer has from 1 to {MAX_UNITS} units")
        return layers

    def units(self) -> list[int]:
        return [int(units) for units in self.layers.split(",")]


class NeuMFParams(MLPParams, GMFParams):
    thesis = NeuralParams.thesis

    pretrain: bool = Field(False, description="Train gmf and mlp apart first, and start from their weights.")
    gmf_share: float = Field(
        0.5, ge=0, le=1, description="After pretraining, gmf's share of the output unit; mlp has the rest."
    )
