from dataclasses import asdict
from typing import Any, Literal

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field, create_model
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access import Right
from catalog.api.base import CollectionAPIView
from catalog.models import Item, Tag
from core.api.schema import query_parameters
from core.paging import Paging, page_of, paged_response
from recommender.relevance.engine import BASES, RelevanceEngine, relevance_models
from recommender.relevance.exploring import LESS, MORE, MOST_CRITIQUES, Critique, explore
from recommender.relevance.listings import Listed, Strongest, rounded
from recommender.relevance.pairs import predict_named, usable_tag

TAGS = ["relevance"]
MOST_PAIRS = 10_000


class ModelChoice(BaseModel):
    model: str | None = Field(None, description="By default the admin's choice, else the strongest trained.")


class Pair(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    item: str = Field(max_length=1000)
    tag: str = Field(max_length=1000)
    rater: str | None = Field(None, max_length=1000, description="Only for callers who may see raters.")


class Pairs(ModelChoice):
    model_config = ConfigDict(extra="forbid")

    pairs: list[Pair] = Field(max_length=MOST_PAIRS)


class Ranking(Paging, ModelChoice):
    pass


class Wishes(ModelChoice):
    more: list[str] = Field([], max_length=MOST_CRITIQUES, description="Tags to have more of.")
    less: list[str] = Field([], max_length=MOST_CRITIQUES, description="Tags to have less of.")
    limit: int = Field(10, ge=1, le=100)


class Source(BaseModel):
    model: str
    version: int
    simulated: bool = Field(description="The model learnt from answers that a program made up.")


class PairFigures(BaseModel):
    item: str
    tag: str
    rating: float = Field(description="The best guess at a rater's answer, from 1 to 5.")
    relevance: float = Field(description="The expected answer, from 0 to 1. Rank and filter by this.")
    disagreement: float | None = Field(description="The expected standard deviation of answers, in points.")
    basis: Literal[BASES] = Field(description="What the model knew, from most to least.")  # type: ignore[valid-type]


class PredictedPair(PairFigures):
    distribution: list[float] | None = Field(description="The chance of each answer from 1 to 5.")
    personalised: bool


class PredictedPairs(Source):
    results: list[PredictedPair]


class RatersAnswers(BaseModel):
    counts: list[int] = Field(description="Of each answer from 1 to 5.")
    not_sure: int
    simulated: bool


class RankedPair(PairFigures):
    title: str
    answers: RatersAnswers | None = Field(description="Null if there are none that the caller may see.")


RankedPairs = create_model("RankedPairs", __base__=(page_of(RankedPair), Source))


class SimilarItem(BaseModel):
    item: str
    title: str
    score: float = Field(description="What the order follows.")
    similarity: float
    relevance: dict[str, float] = Field(description="Of each tag in `more` and `less`.")
    in_common: list[str]


class SimilarItems(Source):
    relevance: dict[str, float] = Field(description="Of each tag in `more` and `less`, for the item itself.")
    results: list[SimilarItem]
    offered: dict[str, float] = Field(description="Tags worth asking for more or less of, with relevance.")


def _source(engine: RelevanceEngine) -> dict[str, Any]:
    return {"model": engine.version.model, "version": engine.version.number, "simulated": engine.simulated}


class Relevance(CollectionAPIView):
    write_right = Right.VIEW

    @extend_schema("predict_relevance", request=Pairs, responses=PredictedPairs, tags=TAGS)
    def post(self, request: Request) -> Response:
        """Predicts how strongly tags apply to items, and answers in the same order."""
        asked = self.body(Pairs)
        items, tags = [pair.item for pair in asked.pairs], [pair.tag for pair in asked.pairs]
        raters = [pair.rater or "" for pair in asked.pairs]
        if any(raters) and not self.sees_raters:
            raise PermissionDenied("Only a manager, or a token that sees raters, can give a rater.")
        engine = relevance_models.get(self.collection, asked.model)
        found = predict_named(engine, items, tags, raters, "pairs.{}".format)
        columns = {
            "item": items,
            "tag": tags,
            **{name: rounded(values, len(items)) for name, values in vars(found.prediction).items()},
            "basis": found.bases,
            "personalised": found.personalised.tolist(),
        }
        results = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return Response({**_source(engine), "results": results})


class _Ranked(CollectionAPIView):
    def ranked(self, subject: Item | Tag) -> Response:
        asked = self.query(Ranking)
        engine = relevance_models.get(self.collection, asked.model)
        response = paged_response(self.request, Strongest(engine, subject, self.sees_raters), asked, _present)
        return Response(_source(engine) | response.data)


def _present(row: Listed) -> dict[str, Any]:
    return {
        "item": row.item.external_id,
        "title": row.item.title,
        **{name: getattr(row, name) for name in ("tag", "rating", "relevance", "disagreement", "basis")},
        "answers": row.answers and asdict(row.answers),
    }


class ItemRelevance(_Ranked):
    @extend_schema("strongest_tags", query_parameters(Ranking), responses=RankedPairs, tags=TAGS)
    def get(self, request: Request, id: str) -> Response:
        """Ranks the surveyed tags for an item, strongest first."""
        return self.ranked(self.collection.items.with_id(id))


class TagRelevance(_Ranked):
    @extend_schema("strongest_items", query_parameters(Ranking), responses=RankedPairs, tags=TAGS)
    def get(self, request: Request, tag: str) -> Response:
        """Ranks the items for a tag, strongest first."""
        return self.ranked(usable_tag(self.collection, tag))


class Similar(CollectionAPIView):
    @extend_schema("similar_items", query_parameters(Wishes), responses=SimilarItems, tags=TAGS)
    def get(self, request: Request, id: str) -> Response:
        """Finds items like this one, with more or less of some tags. Repeat `more` or `less` for each tag."""
        asked, item = self.query(Wishes), self.collection.items.with_id(id)
        critiques = [
            Critique(usable_tag(self.collection, name), sign)
            for sign, names in ((MORE, asked.more), (LESS, asked.less))
            for name in names
        ]
        engine = relevance_models.get(self.collection, asked.model)
        found, names = explore(engine, item, critiques, asked.limit), asked.more + asked.less
        results = [
            {
                **vars(match),
                "item": match.item.external_id,
                "title": match.item.title,
                "relevance": dict(zip(names, match.relevance, strict=True)),
            }
            for match in found.matches
        ]
        return Response(
            {
                **_source(engine),
                "relevance": dict(zip(names, found.relevance, strict=True)),
                "results": results,
                "offered": {offer.tag: offer.relevance for offer in found.offers},
            }
        )
