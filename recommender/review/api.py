from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import CollectionAPIView
from recommender.review.verdicts import Verdict, give_verdict
from recommender.suggestions.api import TAGS


class ItemFeedback(CollectionAPIView):
    @extend_schema("give_feedback", request=Verdict, responses=Verdict, tags=TAGS)
    def post(self, request: Request, id: str) -> Response:
        """Accepts a suggestion, which makes it a user-tag, or rejects it, so that it is not offered again."""
        return Response(
            dict(give_verdict(self.collection.items.with_id(id), self.body(Verdict), self.caller))
        )
