from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access import Right
from catalog.api.base import CollectionAPIView
from core.api.schema import query_parameters
from core.paging import Paging, page_of, paged_response
from survey.disagreement.raters import rater_figures
from survey.disagreement.report import disagreement, selected_table
from survey.disagreement.shapes import Disagreement, RaterFigures
from survey.models import Answer
from survey.records.answers import SOURCES, AnswerRecord, answer_rows, write_answers
from survey.selection import Selection


class RaterSearch(Selection, Paging):
    pass


class AnswerSearch(RaterSearch):
    item: str = Field("", description="Only the answers about the item with this id.")
    rater: str = Field("", description="Only the answers of the rater with this id.")
    everything: bool = Field(False, description="Also the answers that do not count in statistics.")


class NewAnswers(BaseModel):
    answers: list[AnswerRecord] = Field(max_length=1000)


class AnswersStored(BaseModel):
    added: int
    changed: int
    unchanged: int
    skipped: int = Field(description="Withdrawn, or older than the stored answer.")


class Report(CollectionAPIView):
    @extend_schema("get_disagreement", query_parameters(Selection), responses=Disagreement)
    def get(self, request: Request) -> Response:
        """How far the raters disagree."""
        table = selected_table(self.collection, self.query(Selection))
        return Response(disagreement(self.collection, table, sees_raters=self.sees_raters).model_dump())


class AboutRaters(CollectionAPIView):
    read_right, write_right = Right.SEE_RATERS, Right.WRITE_ANSWERS


class Raters(AboutRaters):
    @extend_schema("list_raters", query_parameters(RaterSearch), responses=page_of(RaterFigures))
    def get(self, request: Request) -> Response:
        """Each rater against the rest. Needs a token that sees raters."""
        search = self.query(RaterSearch)
        figures = rater_figures(self.collection, selected_table(self.collection, search))
        return paged_response(request, figures, search, RaterFigures.model_dump)


class Answers(AboutRaters):
    @extend_schema("list_answers", query_parameters(AnswerSearch), responses=page_of(AnswerRecord))
    def get(self, request: Request) -> Response:
        """Survey answers, as they were stored. Needs a token that sees raters."""
        search, collection = self.query(AnswerSearch), self.collection
        answers = Answer.objects.of(collection) if search.everything else Answer.objects.counted(collection)
        if search.item:
            answers = answers.filter(item=collection.items.with_id(search.item))
        if search.rater:
            answers = answers.filter(rater__external_id=search.rater)
        return paged_response(request, answer_rows(search.narrow(collection, answers)), search, _present)

    @extend_schema("add_answers", request=NewAnswers, responses=AnswersStored)
    def post(self, request: Request) -> Response:
        """Stores answers as an import does, all or none. Needs a write token that sees raters."""
        answers = self.body(NewAnswers).answers
        with transaction.atomic():
            return Response(asdict(write_answers(self.collection, answers)))


def _present(row: tuple) -> dict[str, Any]:
    return {name: None if value == "" else value for name, value in zip(SOURCES, row, strict=True)}


urlpatterns = [
    path("collections/<str:collection>/answers/", Answers.as_view(), name="api-answers"),
    path("collections/<str:collection>/disagreement/", Report.as_view(), name="api-disagreement"),
    path("collections/<str:collection>/disagreement/raters/", Raters.as_view(), name="api-raters"),
]
