from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import CollectionAPIView
from catalog.search import LONGEST_QUERY
from core.api.schema import query_parameters
from recommender.vectors.finding import MOST_FOUND, Found, by_meaning, similar_to

TAGS = ["items"]


class Nearest(BaseModel):
    limit: int = Field(10, ge=1, le=MOST_FOUND)


class Meaning(Nearest):
    q: str = Field(min_length=1, max_length=LONGEST_QUERY, description="What to look for, in your own words.")


class NearItem(BaseModel):
    item: str
    title: str
    similarity: float = Field(description="A cosine. Compare it only with others of the same collection.")


class NearItems(BaseModel):
    results: list[NearItem]


def _listed(found: list[Found]) -> Response:
    results = [
        {"item": one.item.external_id, "title": one.item.title, "similarity": one.similarity} for one in found
    ]
    return Response({"results": results})


class SearchByMeaning(CollectionAPIView):
    @extend_schema("search_by_meaning", query_parameters(Meaning), responses=NearItems, tags=TAGS)
    def get(self, request: Request) -> Response:
        """Finds the items that are nearest in meaning, whatever words they use."""
        asked = self.query(Meaning)
        return _listed(by_meaning(self.collection, asked.q, asked.limit))


class NearestItems(CollectionAPIView):
    @extend_schema("nearest_items", query_parameters(Nearest), responses=NearItems, tags=TAGS)
    def get(self, request: Request, id: str) -> Response:
        """Finds the items whose title and description are nearest in meaning to this one's."""
        return _listed(similar_to(self.collection.items.with_id(id), self.query(Nearest).limit))
