import io
from pathlib import Path

import pytest
from django.core.management import call_command

import tagsite
from catalog.models import Collection
from survey.models import Answer
from survey.sample import add_sample_study
from tests.survey.visitor import Visitor


@pytest.fixture
def load_sample(transactional_db):
    def load(name):
        folder = Path(tagsite.__file__).parent / "sample"
        call_command(
            "import_data", name, folder / "films.jsonl", folder / "tag-kinds.csv", stdout=io.StringIO()
        )
        return add_sample_study(Collection.objects.get(name=name))

    return load


def test_the_answers_are_seeded_and_added_once(load_sample):
    def answers(study):
        return set(
            Answer.objects.of(study.collection).values_list(
                "rater__external_id", "item__external_id", "tag__name", "score"
            )
        )

    first, second = load_sample("one"), load_sample("two")
    assert add_sample_study(first.collection) == first
    assert answers(first) == answers(second) and 3000 < len(answers(first)) < 8000


def test_they_say_that_they_are_simulated_and_can_be_left_out(load_sample, signed_in, staff, api):
    study, client = load_sample("films"), signed_in(staff)
    page = client.get("/collections/films/disagreement/")
    assert "All of these answers are simulated" in page.text
    assert page.context["report"].kind_test.t > 3 and page.context["report"].alpha_ordinal > 0.5
    assert "(simulated)" in client.get("/admin/survey/answer/").text
    header, row, *_ = b"".join(
        client.get("/collections/films/survey/answers.csv").streaming_content
    ).splitlines()
    assert dict(zip(header.split(b","), row.split(b","), strict=False))[b'"simulated"'] == b"True"
    assert api(sees_raters=True).get("/api/v1/collections/films/answers/").json()["results"][0]["simulated"]

    visitor = Visitor(study, client)
    visitor.join()
    visitor.pick(study.collection.items.all()[:3])
    assert len(visitor.answer_all()) == 20
    real = api().get("/api/v1/collections/films/disagreement/", {"real_only": True}).json()
    assert (real["answers"], real["simulated_answers"]) == (18, 0)
