"""A live relevance model, joined to the collection as it is now. Items, tags and raters go by primary key."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from catalog.models import Collection, ItemTag
from core.arrays import positions, read_numbers
from core.errors import NotReady
from core.memory import MemoryCache
from core.progress import Progress
from recommender.learning.model import unnest
from recommender.learning.registry import RELEVANCE_MODELS
from recommender.learning.relevance.base import Prediction, RelevanceModel
from recommender.learning.relevance.evidence import UNKNOWN
from recommender.learning.relevance.navigator import Navigator
from recommender.models import ModelVersion
from recommender.versions.files import Trained
from recommender.versions.live import LiveModels
from recommender.versions.tag_columns import TagColumns

Keys = Sequence[int] | np.ndarray
BASES = SURVEYED_TAG, UNSURVEYED_TAG, NEW_TAG, NEW_ITEM = (
    "surveyed tag",
    "unsurveyed tag",
    "new tag",
    "new item",
)
KEYS_AT_ONCE = 5000

_unsurveyed_columns = MemoryCache[np.ndarray](megabytes=128, bytes_of=lambda column: column.nbytes)


class RelevanceEngine:
    """A tag has three numbers: its primary key, its column in the model and, if it was surveyed, its place
    in the genome. An item's row is the same in both.
    """

    def __init__(self, collection: Collection, version: ModelVersion, trained: Trained) -> None:
        self.collection, self.version, self.context = collection, version, trained.context
        self.model: RelevanceModel = trained.model
        self.item_ids, self.genome = self.context["item_ids"], self.context["genome"]
        self.simulated = bool(self.context["simulated_answers"].item())
        self.present = np.ones(len(self.item_ids), bool)

        tags, answers = TagColumns(collection, self.context["tag_ids"]), self.context["answers_by_tag"]
        trained_ids = self.context["tag_ids"]
        # Of tags merged since training, the one with the most answers speaks for all.
        column_of = {
            pk: max(columns, key=lambda column: (answers[column], trained_ids[column] == pk))
            for pk, columns in sorted(tags.by_id.items())
        }
        self.names = {pk: tags.names[column] for pk, column in column_of.items()}
        self._tag_ids = np.array(list(column_of), np.int64)
        # `positions` gives -1 for a tag that it does not find, which picks the last entry.
        self._columns = np.array([*column_of.values(), UNKNOWN], np.int64)

        places = positions(self.model.surveyed, self._columns[:-1])
        self.genome_tags, self.places = self._tag_ids[places >= 0], places[places >= 0]

    @cached_property
    def navigator(self) -> Navigator:
        return Navigator(unnest("navigator", self.context), self.genome, self.places)

    @property
    def notice(self) -> str:
        """To show wherever its results do."""
        answers, simulated = self.context["answers_by_tag"].sum(), self.context["simulated_answers"].item()
        if not simulated:
            return ""
        share = "All" if simulated == answers else f"{simulated:,}"
        return f"{share} of the answers that this model learnt from are simulated: a program made them up."

    def rows(self, items: Keys) -> np.ndarray:
        return positions(self.item_ids, np.asarray(items, np.int64))

    def columns(self, tags: Keys) -> np.ndarray:
        return self._columns[positions(self._tag_ids, np.asarray(tags, np.int64))]

    def predict(self, items: Keys, tags: Keys, raters: Keys | None = None) -> Prediction:
        """The model knows nothing of a newer item or tag, but a tag that is applied is likely to apply."""
        rows, columns = self.rows(items), self.columns(tags)
        new = np.flatnonzero((rows == UNKNOWN) | (columns == UNKNOWN))
        applied = new[_are_applied(np.asarray(items, np.int64)[new], np.asarray(tags, np.int64)[new])]
        rows[applied], columns[applied] = self.context["typical_application"]
        return self.model.predict(rows, columns, None if raters is None else np.asarray(raters, np.int64))

    def bases(self, items: Keys, tags: Keys) -> list[str]:
        """For each pair, which of BASES its prediction rests on."""
        columns = self.columns(tags)
        cases = [self.rows(items) == UNKNOWN, columns == UNKNOWN, ~np.isin(columns, self.model.surveyed)]
        return np.select(cases, [NEW_ITEM, NEW_TAG, UNSURVEYED_TAG], SURVEYED_TAG).tolist()

    def knows_raters(self, raters: Keys) -> np.ndarray:
        return np.isin(raters, self.context["rater_ids"]) & self.model.personalises

    def of_item(self, item: int) -> np.ndarray:
        """The relevance of each of `genome_tags`."""
        if (row := self.rows([item])[0]) == UNKNOWN:
            return self.predict(np.full(len(self.genome_tags), item), self.genome_tags).relevance
        return self.genome[row, self.places].astype(np.float32)

    def of_tag(self, tag: int) -> np.ndarray:
        """Its relevance to each of `item_ids`."""
        column = int(self.columns([tag])[0])
        place = positions(self.model.surveyed, np.array([column]))[0]
        relevance = (self.genome[:, place] if place >= 0 else self._unsurveyed(column)).astype(np.float32)
        if column == UNKNOWN:
            # All newer tags share the blank tag's scores, but for the items that carry them.
            carriers = read_numbers(ItemTag.objects.filter(tag=tag), "item")[0]
            typical = self.model.predict(*self.context["typical_application"][:, None])
            relevance[np.isin(self.item_ids, carriers)] = typical.relevance
        return relevance

    def notice_deletions(self) -> None:
        """Deleting an item does not revise its collection, so call this on finding one gone."""
        self.present = np.isin(self.item_ids, read_numbers(self.collection.items.all(), "pk")[0])

    def _unsurveyed(self, column: int) -> np.ndarray:
        return _unsurveyed_columns.get_or_make(
            (self.version.digest, column), lambda: self.model.genome(Progress(), np.array([column]))[:, 0]
        )


def _are_applied(items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """Reads the applications of the items or of the tags, whichever are fewer."""
    distinct_items, distinct_tags = np.unique(items), np.unique(tags)
    field, keys = (
        ("item", distinct_items) if len(distinct_items) < len(distinct_tags) else ("tag", distinct_tags)
    )
    applied = np.zeros(len(items), bool)
    for start in range(0, len(keys), KEYS_AT_ONCE):
        uses = ItemTag.objects.filter(**{f"{field}__in": keys[start : start + KEYS_AT_ONCE].tolist()})
        item, tag = read_numbers(uses, "item", "tag")
        applied |= np.isin(items + 1j * tags, item + 1j * tag)  # a complex number holds a pair exactly
    return applied


relevance_models = LiveModels(RELEVANCE_MODELS, "relevance model", "relevance_model", RelevanceEngine)


def ranking_engine(collection: Collection, model: str | None = None) -> RelevanceEngine:
    """For pages, which would otherwise show a ranking that means nothing."""
    engine = relevance_models.get(collection, model)
    if engine.navigator.is_flat:
        raise NotReady(
            f"{engine.version} gives every item the same relevance, so there is nothing to rank. "
            f"Train a better model in the admin, or with `tagsite train {collection.name} genome`."
        )
    return engine
