from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access import Right
from catalog.api.base import CollectionAPIView
from core.api.json import plain_response
from core.api.schema import query_parameters
from recommender.suggestions import queries

TAGS = ["suggestions"]


class Suggest(CollectionAPIView):
    write_right = Right.VIEW

    @extend_schema("suggest", request=queries.SingleRequest, responses=queries.SuggestionAnswer, tags=TAGS)
    def post(self, request: Request) -> HttpResponse:
        """Suggests tags for one item, stored or not."""
        asked = self.body(queries.SingleRequest)
        return plain_response(queries.answer(self.collection, [asked], asked)[0])


class SuggestBatch(CollectionAPIView):
    write_right = Right.VIEW

    @extend_schema("suggest_batch", request=queries.BatchRequest, responses=queries.BatchAnswer, tags=TAGS)
    def post(self, request: Request) -> Response:
        """Suggests tags for many items, and answers in the same order."""
        asked = self.body(queries.BatchRequest)
        return Response({"results": queries.answer(self.collection, asked.queries, asked)})


class ItemSuggestions(CollectionAPIView):
    @extend_schema(
        "suggest_for_item",
        query_parameters(queries.AnswerOptions),
        responses=queries.SuggestionAnswer,
        tags=TAGS,
    )
    def get(self, request: Request, id: str) -> Response:
        """Suggests tags for a stored item, leaving out those rejected for it."""
        return Response(
            queries.answer(self.collection, [queries.Query(item=id)], self.query(queries.AnswerOptions))[0]
        )
