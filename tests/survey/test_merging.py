from datetime import UTC, datetime

from catalog import tags
from survey import withdrawing
from survey.models import Answer, Sitting, TagLabel
from survey.priorities import replace_priorities


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


def merge(collection, source, target):
    tags.merge(collection.tags.named(source), collection.tags.named(target))


def test_no_answer_is_lost_and_the_later_one_counts(collection, add_answers):
    add_answers("source later", "scary", [1], answered=day(2))
    add_answers("source later", "horror", [2], answered=day(1))
    add_answers("target later", "scary", [1], answered=day(1))
    add_answers("target later", "horror", [2], answered=day(2))
    add_answers("untimed", "horror", [2])
    add_answers("untimed", "scary", [1, 3])
    merge(collection, "scary", "horror")
    assert set(Answer.objects.counted(collection).values_list("item__external_id", "tag__name", "score")) == {
        ("source later", "horror", 1),
        ("target later", "horror", 2),
        ("untimed", "horror", 1),
        ("untimed", "horror", 3),
    }
    set_aside = Answer.objects.filter(role="superseded").values_list("asked_as", "score")
    assert sorted(set_aside) == [("horror", 2), ("horror", 2), ("scary", 1)]


def test_a_study_under_way_follows_the_merge(visit, make_study, collection, films):
    study = make_study(questions_per_rater=30)
    visitor, funny = visit(study), collection.tags.named("funny")
    visitor.answer()
    funny.labels.create(judge="a", kind="subjective")
    replace_priorities(collection, [(films[0].pk, funny.pk, 1, 1)])
    merge(collection, "funny", "slow")
    assert "funny" not in {question["tag"] for question in visitor.answer_all()}
    assert Answer.objects.counted(collection).count() == 30
    assert study.tags.count() == 5 and TagLabel.objects.get().tag.name == "slow"


def test_withdrawing_the_later_answer_lets_the_earlier_count_again(visit, make_study, collection, films):
    for name, score in [("funny", 1), ("slow", 5)]:
        study = make_study(name, fewest_picks=1)
        study.tags.set([collection.tags.named(name)])
        visit(study, films[:1], "?PROLIFIC_PID=abc").answer(score)
    merge(collection, "funny", "slow")
    assert Answer.objects.counted(collection).get().score == 5
    withdrawing.withdraw(Sitting.objects.get(study=study))
    assert Answer.objects.counted(collection).get().score == 1


def test_a_collection_with_studies_can_be_deleted(visit, study, collection):
    visit(study).answer()
    collection.delete()
    assert not Answer.objects.exists()
