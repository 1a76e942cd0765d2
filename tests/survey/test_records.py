import io

import pytest
from django.core.management import CommandError, call_command

from catalog import tags
from catalog.models import Collection
from survey import withdrawing
from survey.labels import judge_name, tag_kinds
from survey.models import Answer, Rater, Sitting, Study
from survey.records.fields import as_score
from transfer.records.kinds import kinds


def run(*arguments):
    call_command(*arguments, stdout=io.StringIO(), stderr=io.StringIO())


@pytest.fixture
def import_text(transactional_db, tmp_path, films):
    def import_(text, name="films"):
        (tmp_path / "file.csv").write_text(text)
        run("import_data", name, tmp_path / "file.csv")

    return import_


def counted(collection):
    return sorted(Answer.objects.counted(collection).values_list("rater__external_id", "tag__name", "score"))


def records(collection, names=("study", "rater", "sitting", "answer", "tag_label")):
    return {name: sorted(kinds()[name].export(collection), key=str) for name in names}


@pytest.fixture
def surveyed(transactional_db, make_study, visit, collection, add_answers):
    """A little of everything. Returns a rater who is half-way."""
    study = make_study(
        questions_per_rater=12, attention_checks=1, repeats=2, completion_url="https://example.org/"
    )
    visit(study, collection.items.all()[:2], "?PROLIFIC_PID=abc").answer_all()
    leaver = visit(study)
    leaver.answer()
    leaver.post("withdraw", sure="on")
    add_answers("0", "=odd", [1, -1, 5])
    Rater.objects.filter(external_id="r0").update(excluded=True)
    Rater.objects.filter(external_id="r1").update(simulated=True)
    collection.tags.named("dogs").labels.create(judge="a", kind="objective")
    tags.merge(collection.tags.named("funny"), collection.tags.named("slow"))
    half_way = visit(study)
    half_way.answer(seconds=1.25)
    return half_way


@pytest.mark.parametrize("typed", [4, 4.0, "4", "4.0", "4,0", " 4 ", "Strongly"])
def test_scores_as_people_type_them(typed):
    assert as_score(typed) == 4


@pytest.mark.parametrize("typed", [0, 6, 3.5, "", "nan", "four", True, None, [4]])
def test_other_scores_are_refused(typed):
    with pytest.raises(ValueError, match="1 to 5"):
        as_score(typed)


def test_a_table_of_answers_with_other_column_names(import_text, collection):
    import_text("User ID;movieId;Tag;Rating\n007;0;Funny;4.0\n7;0;funny;Not Sure\n7;1;new;2\n")
    assert counted(collection) == [("007", "funny", 4), ("7", "funny", -1), ("7", "new", 2)]
    import_text("rater,item,tag,score\n007,0,funny,1\n")
    assert counted(collection)[0] == ("007", "funny", 1) and Answer.objects.count() == 3


def test_a_bad_score_is_named_and_nothing_is_stored(import_text):
    with pytest.raises(CommandError, match="1 to 5"):
        import_text("rater,item,tag,score\na,0,funny,4\nb,0,funny,9\n")
    assert not Rater.objects.exists()


def test_a_column_of_study_names_makes_closed_studies(import_text):
    import_text("rater,item,tag,score,study\na,0,funny,4,Pilot 1\n")
    assert (Answer.objects.get().study.name, Study.objects.get().status) == ("pilot-1", "closed")


def test_one_judges_labels_are_the_kinds(import_text, collection):
    import_text("tag,judge,kind\nfunny,a,Subjective\n")
    assert tag_kinds(collection) == {collection.tags.named("funny").pk: "subjective"}


def test_old_files_do_not_undo_a_merge(import_text, collection):
    first, second = (f"rater,item,tag,score\na,0,{answer}\n" for answer in ("slow,1", "funny,5"))
    import_text(first)
    import_text(second)
    tags.merge(collection.tags.named("funny"), collection.tags.named("slow"))
    before = records(collection)
    for text in (second, first):
        import_text(text)
        assert records(collection) == before
    assert counted(collection) == [("a", "slow", 5)]


def test_export_then_import_gives_everything_back(surveyed, collection, tmp_path):
    before, link = records(collection), surveyed.study.get_absolute_url()
    assert all(before.values()) and len({answer["answer_role"] for answer in before["answer"]}) == 4
    run("export_data", "films", tmp_path / "out")
    run("import_data", "films", tmp_path / "out")
    assert records(collection) == before

    run("import_data", "copy", tmp_path / "out")
    copy = Collection.objects.get(name="copy")
    assert copy.studies.get().get_absolute_url() != link and records(copy)["answer"] == before["answer"]

    collection.delete()
    run("import_data", "moved", tmp_path / "out")
    assert records(Collection.objects.get(name="moved")) == before
    assert surveyed.state()["answered"] == 1


def test_an_old_export_revives_reopens_and_overwrites_nothing(surveyed, collection, tmp_path, visit):
    run("export_data", "films", tmp_path / "out")
    withdrawing.withdraw(Sitting.objects.get(rater__external_id="participant-abc"))
    withdrawing.withdraw_rater(Rater.objects.get(external_id="r2"))
    visit(surveyed.study, query="?PROLIFIC_PID=abc").answer()
    surveyed.send("undo", answer=surveyed.state()["last_answer"])
    surveyed.answer(5)
    collection.studies.update(status="closed")
    before = records(collection)
    run("import_data", "films", tmp_path / "out")
    assert records(collection) == before


def test_the_downloads_import_back_and_revive_nothing(surveyed, collection, signed_in, staff, import_text):
    def download(name):
        return b"".join(
            signed_in(staff).get(f"/collections/films/survey/{name}.csv").streaming_content
        ).decode()

    answers, before = download("answers"), records(collection)
    assert '"\'=odd"' in answers
    import_text(answers)
    assert records(collection) == before

    import_text("id,title\n" + "".join(f"{n},Film {n}\n" for n in range(6)), "copy")
    import_text(answers, "copy")
    import_text(download("labels"), "copy")
    copy = Collection.objects.get(name="copy")
    assert counted(copy) == counted(collection) and Answer.objects.of(copy).simulated().count() == 1
    assert records(copy)["tag_label"] == before["tag_label"]

    surveyed.post("withdraw", sure="on")
    import_text(answers)
    assert len(records(collection)["answer"]) == len(before["answer"]) - 1


def test_a_study_in_a_file_is_held_to_the_admins_limits():
    for fields in (
        {"completion_url": "javascript:alert(1)"},
        {"questions_per_rater": 0},
        {"title": "x" * 201},
    ):
        with pytest.raises(ValueError, match=next(iter(fields))):
            kinds()["study"].model(**{"name": "a", "title": "A"} | fields)


def test_chosen_items_exclusions_checks_and_judges_move_with_the_collection(
    transactional_db, make_study, visit, collection, films, editor, tmp_path
):
    study = make_study(all_items=False, attention_checks=1)
    study.items.set(films[:3])
    visit(study, query="?PROLIFIC_PID=abc").answer_all(lambda question: -1)
    visit(study, query="?PROLIFIC_PID=abc").post("withdraw", sure="on")
    visit(study, query="?PROLIFIC_PID=xyz").answer_all(lambda question: -1)
    study.exclusions.create(rater=Rater.objects.get(external_id="participant-xyz"), by_staff=True)
    judge_name(collection, editor)
    editor.username = "renamed"
    editor.save()
    run("export_data", "films", tmp_path / "whole")
    films[0].delete()
    names = ["study", "rater", "sitting", "answer", "exclusion", "attention_check", "judge"]
    before = records(collection, names)
    assert len(before["attention_check"]) == len(before["exclusion"]) == 2
    assert before["study"][0]["items"] == ["1", "2"]

    run("export_data", "films", tmp_path / "out")
    collection.delete()
    for _ in range(2):
        run("import_data", "moved", tmp_path / "out")
    moved = Collection.objects.get(name="moved")
    assert records(moved, names) == before and not counted(moved)
    assert judge_name(moved, editor) == "editor"

    withdrawing.reverse_withdrawal(Sitting.objects.earliest("pk"))
    run("import_data", "moved", tmp_path / "whole")
    assert {rater for rater, _, _ in counted(moved)} == {"participant-abc"}
    assert Answer.objects.filter(role="check").count() == 2 and moved.studies.get().items.count() == 2


def test_downloaded_answers_say_who_is_excluded_in_a_study(import_text, collection):
    import_text("rater,item,tag,score,study,excluded_in_study\na,0,funny,4,one,true\na,1,funny,2,two,false\n")
    assert counted(collection) == [("a", "funny", 2)]
    assert [row.get("excluded_in_study") for row in records(collection)["answer"]] == [True, None]
