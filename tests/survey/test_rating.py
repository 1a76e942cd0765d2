import csv
import time

import pytest

from catalog import tags
from survey.models import SCORES, Answer, Question, Role, Sitting


def test_a_rater_without_the_script_reaches_the_completion_code(visit, make_study):
    visitor = visit(make_study(completion_code="C0DE", completion_url="https://example.org/done?cc=C0DE"))
    shown = time.time() - 7
    for score in (1, 5, -1, 3):
        page = visitor.post("answer", question=visitor.question()["number"], score=score, shown=shown)
    assert ">C0DE<" in page.text and 'href="https://example.org/done?cc=C0DE"' in page.text
    answers = Answer.objects.oldest_first()
    assert [answer.score for answer in answers] == [1, 5, -1, 3]
    assert all(7 <= answer.seconds < time.time() - shown + 0.01 for answer in answers)


def test_a_resent_answer_is_stored_once_and_does_not_spill(visit, study):
    visitor = visit(study)
    number = visitor.question()["number"]
    first, again = (visitor.send("answer", question=number, score=4, seconds=2.5).json() for _ in range(2))
    assert first == again and not again["warning"]
    assert "not saved" in visitor.send("answer", question=number, score=2).json()["warning"]
    assert list(Answer.objects.values_list("score", "seconds")) == [(4, 2.5)]


def test_undo_asks_again_once_and_a_late_copy_of_the_answer_is_ignored(visit, study):
    visitor = visit(study)
    visitor.answer(1)
    asked = visitor.question()
    last = visitor.answer(2)["last_answer"]
    for _ in range(2):
        again = visitor.send("undo", answer=last).json()["questions"][0]
    assert (again["item"], again["tag"]) == (asked["item"], asked["tag"])
    assert visitor.send("answer", question=asked["number"], score=2).json()["warning"]
    assert [answer.score for answer in Answer.objects.all()] == [1]


def test_the_last_answer_can_be_undone_from_the_finish_page(visit, study):
    visitor = visit(study)
    visitor.answer_all()
    visitor.post("undo", answer=visitor.state()["last_answer"])
    assert Sitting.objects.get().finished is None
    assert len(visitor.answer_all()) == 1 and Sitting.objects.get().finished


def test_nobody_answers_or_undoes_for_someone_else(visit, study):
    one, other = visit(study), visit(study)
    state = one.answer()
    assert other.send("answer", question=state["questions"][0]["number"], score=5).json()["warning"]
    other.send("undo", answer=state["last_answer"])
    assert Answer.objects.count() == 1


@pytest.mark.parametrize("fields", [{"score": 0}, {"score": "2.5"}, {"seconds": "nan"}, {"question": 10**30}])
def test_a_bad_answer_is_refused(visit, study, fields):
    visitor = visit(study)
    given = {"question": visitor.question()["number"], "score": 3} | fields
    assert visitor.send("answer", **given).status_code == 400
    assert not Answer.objects.exists()


def test_a_paused_study_takes_no_answer_and_goes_on_afterwards(visit, study, collection):
    visitor = visit(study)
    question = visitor.question()
    collection.studies.update(status="paused")
    assert visitor.send("answer", question=question["number"], score=3).status_code == 409
    assert "paused" in visitor.get("rate").text
    collection.studies.update(status="open")
    assert visitor.question() == question


def test_the_code_cannot_be_had_while_questions_remain(visit, study):
    visitor = visit(study)
    assert Sitting.objects.get().code not in visitor.post("finish").text + visitor.get("own-answers").text


def test_checks_and_repeats_come_on_top_and_count_as_no_second_rater(visit, make_study, collection):
    visitor = visit(make_study(questions_per_rater=12, attention_checks=2, repeats=3))
    asked_for = {words: score for score, words in SCORES.items()}
    asked = visitor.answer_all(lambda question: asked_for.get(question["tag"], 2))
    assert len(asked) == 17 and asked[0]["tag"] not in asked_for
    counted = Answer.objects.counted(collection)
    pairs = list(counted.values_list("item", "tag"))
    assert len(pairs) == len(set(pairs)) == 12
    checks, repeats = (Answer.objects.filter(role=role) for role in (Role.CHECK, Role.REPEAT))
    assert [check.score == check.expected for check in checks] == [True, True]
    assert len(set(repeats.filter(expected=2).values_list("item", "tag")) & set(pairs)) == 3


def test_a_tag_that_is_blocked_meanwhile_is_not_asked(visit, make_study, collection):
    visitor = visit(make_study(questions_per_rater=10, repeats=10))
    name = visitor.question()["tag"]
    visitor.answer()
    tags.set_blocked(collection.tags.named(name), True)
    assert name not in {question["tag"] for question in visitor.answer_all()}
    assert Sitting.objects.get().finished


def test_an_answer_that_was_imported_meanwhile_is_not_doubled(visit, study):
    visitor = visit(study)
    question = Question.objects.get(pk=visitor.question()["number"])
    Answer.objects.create(rater=question.sitting.rater, item=question.item, tag=question.tag, score=1)
    assert not visitor.answer(5)["warning"]
    assert list(Answer.objects.order_by("pk").values_list("role", "score")) == [("regular", 1), ("repeat", 5)]


def test_saving_an_answer_takes_few_queries(visit, make_study, django_assert_max_num_queries):
    visitor = visit(make_study(questions_per_rater=30))
    number = visitor.question()["number"]
    with django_assert_max_num_queries(12):
        visitor.send("answer", question=number, score=3)


def test_an_unticked_item_is_not_asked_as_a_repeat_nor_after_undo(visit, make_study, films):
    visitor = visit(make_study(questions_per_rater=12, repeats=12))
    dropped = visitor.question()["item"]
    last = visitor.answer()["last_answer"]
    visitor.pick([film for film in films if film.title != dropped])
    assert dropped not in {one["item"] for one in visitor.send("undo", answer=last).json()["questions"]}

    dropped = visitor.question()["item"]
    visitor.answer()
    visitor.pick([film for film in films if film.title != dropped])
    assert dropped not in {one["item"] for one in visitor.answer_all()}
    assert Sitting.objects.get().finished and Answer.objects.filter(role=Role.REPEAT).count() >= 11


def test_nobody_finishes_without_answers_nor_joins_a_full_study(visit, make_study, films, client):
    study = make_study(questions_per_rater=36, raters_per_pair=1)
    visit(study, films[:2]).answer_all()
    assert "completion code is" not in visit(study, films[:2]).post("finish").text
    visit(study).answer_all()
    assert client.post(study.get_absolute_url(), {"consent": "yes"}).status_code == 409


def test_a_raters_download_puts_answers_in_words(visit, study):
    visitor = visit(study)
    visitor.answer(-1)
    visitor.answer(2)
    rows = csv.DictReader(visitor.download().splitlines())
    assert [(row["score"], row["answer"]) for row in rows] == [("", "Not sure"), ("2", "Slightly")]
