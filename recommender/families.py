"""The two families of models. Training, reports and tuning ask the family, and never a model's name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from catalog.models import Collection
from core.errors import NotReady, Refusal
from core.progress import Progress
from recommender.learning.model import Params
from recommender.learning.registry import MODELS, RELEVANCE_MODELS, SUGGESTERS, Entry
from recommender.relevance import snapshot as relevance
from recommender.relevance.priorities import store_priorities
from recommender.suggestions import snapshot as suggestion
from recommender.versions.files import Trained


class Snapshot(Protocol):
    """A collection's data as one family of models sees it."""

    def fingerprint(self) -> str:
        """The same for the same data."""

    def summary(self) -> dict[str, int]:
        """How much there is of what."""

    def train(self, model_class: Any, params: Any, progress: Progress) -> Trained: ...


Data = TypeVar("Data", bound=Snapshot)


@dataclass(frozen=True, eq=False)
class Family(Generic[Data]):
    name: str
    models: Mapping[str, Entry]
    read: Callable[[Collection, Mapping[str, Params], Sequence[str], Progress], Data]
    went_live: Callable[[Collection, Trained, Progress], None] = lambda *_: None
    reads_vectors: Callable[[str], bool] = lambda model: False  # the stored ones, which workers can share out

    def snapshot(
        self,
        collection: Collection,
        models: Mapping[str, Params],
        progress: Progress,
        also: Sequence[str] = (),
    ) -> Data:
        """What these models need, and the feature blocks in `also`."""
        collection.refresh_from_db(fields=["import_unfinished"])
        if collection.import_unfinished:
            raise NotReady(
                "The collection's last import did not finish. Import the same files again to complete it."
            )
        return self.read(collection, models, also, progress)


SUGGESTION = Family("suggestion", SUGGESTERS, suggestion.take, reads_vectors=suggestion.reads_vectors)
RELEVANCE = Family(
    "relevance", RELEVANCE_MODELS, lambda collection, *_: relevance.take(collection), store_priorities
)
FAMILIES: list[Family[Any]] = [SUGGESTION, RELEVANCE]


def family_of(model: str) -> Family[Any]:
    for family in FAMILIES:
        if model in family.models:
            return family
    raise Refusal(f"There is no model called “{model}”. Choose from {', '.join(MODELS)}.")


def entry_of(model: str) -> Entry:
    return family_of(model).models[model]
