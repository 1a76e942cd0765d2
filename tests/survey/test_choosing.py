import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from catalog.models import ItemTag
from survey.choosing import HOLD
from survey.models import Answer, Question, QuestionPriority, Rater, Sitting
from survey.priorities import replace_priorities


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


def raters_by_pair():
    return Counter(Answer.objects.values_list("item", "tag"))


def test_questions_mix_likely_and_unlikely_tags(visit, make_study, collection):
    for number in range(100):
        collection.tags.create(name=f"rare {number}")
    visit(make_study(questions_per_rater=20)).answer_all()
    carried = set(ItemTag.objects.values_list("item", "tag"))
    assert 5 <= len(carried & set(raters_by_pair())) <= 15  # by chance, 2% of them would be


def test_raters_are_steered_to_started_pairs_until_the_overlap_is_met(visit, make_study):
    study = make_study(questions_per_rater=5, raters_per_pair=3)
    for _ in range(7):
        visit(study).answer_all()
    assert Counter(raters_by_pair().values()) == {3: 10, 1: 5}


@pytest.mark.parametrize("spoil", ["not sure", "excluded"])
def test_only_scores_that_count_fill_a_pair(visit, make_study, films, spoil):
    study = make_study(questions_per_rater=12, raters_per_pair=1)
    visit(study, films[:2]).answer_all(lambda question: -1 if spoil == "not sure" else 3)
    Rater.objects.update(excluded=spoil == "excluded")
    assert len(visit(study, films[:2]).answer_all()) == 12
    assert visit(study, films[:2]).answer_all() == []


def test_a_rater_who_runs_out_can_pick_more_or_finish(visit, make_study, films):
    visitor = visit(make_study(questions_per_rater=30), films[:2])
    assert len(visitor.answer_all()) == 12
    assert "Pick more" in visitor.get("rate").text
    visitor.pick(films[:3])
    assert len(visitor.answer_all()) == 6
    assert Sitting.objects.get().code in visitor.post("finish").text


def test_pairs_promised_to_someone_else_come_last_but_do_come(visit, make_study, films):
    study = make_study(questions_per_rater=12, raters_per_pair=1)
    promised = {(one["item"], one["tag"]) for one in visit(study, films[:2]).questions()}
    asked = [(one["item"], one["tag"]) for one in visit(study, films[:2]).answer_all()]
    assert len(asked) == 12 and set(asked[-len(promised) :]) == promised


def test_a_promise_lapses(visit, make_study, films):
    study = make_study(questions_per_rater=12, raters_per_pair=1)
    visit(study, films[:2]).state()
    Question.objects.update(assigned=timezone.now() - HOLD)
    assert len(visit(study, films[:2]).questions()) == 8


def test_nobody_is_asked_a_pair_that_they_answered_in_another_study(visit, make_study, films):
    for name in ("one", "two"):
        visit(make_study(name, questions_per_rater=6), films[:2], "?PROLIFIC_PID=abc").answer_all()
    assert list(raters_by_pair().values()) == [1] * 12


def test_a_study_can_ask_by_the_models_priorities(visit, make_study, collection, films):
    pairs = [(film, tag) for film in films for tag in collection.tags.all()]
    replace_priorities(collection, [(film.pk, tag.pk, rank, 0.5) for rank, (film, tag) in enumerate(pairs)])
    best = [(film.title, tag.name) for film, tag in pairs[:-5:-1]]
    for name, by_priority in [("on", True), ("off", False)]:
        asked = visit(make_study(name, ask_by_priority=by_priority)).answer_all()
        assert ([(one["item"], one["tag"]) for one in asked] == best) == by_priority


def test_priorities_are_replaced_and_skip_what_has_gone(collection, films):
    tag = collection.tags.first().pk
    replace_priorities(collection, [(films[0].pk, tag, 1, 0.1)])
    replace_priorities(
        collection, [(films[1].pk, tag, 2, 0.2), (10**6, tag, 3, 0), (films[2].pk, 10**6, 3, 0)]
    )
    assert list(QuestionPriority.objects.values_list("item", "priority", "likelihood")) == [
        (films[1].pk, 2, 0.2)
    ]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("questions", "wanted"),
    [
        pytest.param(4, 10, id="work to spare"),
        pytest.param(36, 3, id="work runs out", marks=pytest.mark.slow),
    ],
)
def test_fifty_raters_at_once(visit, make_study, questions, wanted):
    study, together = (
        make_study(questions_per_rater=questions, raters_per_pair=wanted),
        Barrier(50, timeout=60),
    )

    def take_part(_):
        try:
            together.wait()
            visitor = visit(study)
            together.wait()
            return visitor.answer_all()
        finally:
            connection.close()

    with ThreadPoolExecutor(50) as pool:
        asked = list(pool.map(take_part, range(50)))
    assert all(len({(one["item"], one["tag"]) for one in own}) == len(own) for own in asked)
    assert Answer.objects.counted(study.collection).count() == sum(map(len, asked))
    overlap = raters_by_pair().values()
    if questions == 4:
        assert {len(own) for own in asked} == {4} and list(overlap) == [wanted] * 20
    else:
        assert len(overlap) == 36 and min(overlap) >= wanted
