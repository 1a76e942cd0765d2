import pytest
from django.test import Client

from catalog import tags
from survey.models import Answer
from tests.survey.visitor import Visitor


@pytest.fixture
def films(add_item):
    """Six films, each carrying two of six tags."""
    names = ["funny", "violent", "slow", "space", "dogs", "AC/DC"]
    return [
        add_item(n, [names[n], names[(n + 1) % 6]], title=f"Film {'ABCDEF'[n]}", popularity=10 - n)
        for n in range(6)
    ]


@pytest.fixture
def make_study(collection, films):
    def make(name="pilot", **settings):
        defaults = {"status": "open", "consent": "May we?", "questions_per_rater": 4, "fewest_picks": 2}
        study = collection.studies.create(name=name, title=name.title(), **defaults | settings)
        study.tags.set(collection.tags.all())
        return study

    return make


@pytest.fixture
def study(make_study):
    return make_study()


@pytest.fixture
def visit(films):
    """`visit(study)` is a new browser that has joined and picked."""

    def visit_(study, picks=None, query="", client=None):
        visitor = Visitor(study, client or Client())
        visitor.join(query)
        visitor.pick(films if picks is None else picks)
        return visitor

    return visit_


@pytest.fixture
def add_answers(collection):
    """`add_answers(item, tag, [5, 4])` has raters r0 and r1 give those scores."""

    def add(item, tag, scores, prefix="r", **fields):
        stored, _ = collection.items.get_or_create(external_id=str(item))
        for number, score in enumerate(scores):
            rater, _ = collection.raters.get_or_create(external_id=f"{prefix}{number}")
            Answer.objects.create(
                rater=rater, item=stored, tag=tags.get_or_create(collection, tag), score=score, **fields
            )

    return add
