import pytest
from django.test import Client

from survey.models import Answer, Rater, Sitting
from survey.views import taking_part
from tests.survey.visitor import Visitor


def test_the_link_shows_the_consent_text_as_text_and_stores_nothing(client, make_study):
    study = make_study(consent="<script>alert(1)</script>\n\nSecond part")
    page = client.get(study.get_absolute_url()).text
    assert "&lt;script&gt;alert(1)" in page and "<p>Second part</p>" in page
    assert client.post(study.get_absolute_url()).status_code == 400
    assert not Rater.objects.exists()


@pytest.mark.parametrize(
    ("status", "words"), [("draft", "not opened"), ("paused", "paused"), ("closed", "closed")]
)
def test_a_study_that_is_not_open_says_so_and_takes_nobody(client, make_study, status, words):
    study = make_study(status=status)
    assert words in client.get(study.get_absolute_url()).text
    assert Visitor(study, client).join().status_code == 409
    assert not Sitting.objects.exists()


def test_the_link_opens_nothing_else_of_a_private_collection(visit, study, films):
    client = visit(study).client
    for path in ["/collections/films/", films[0].get_absolute_url(), "/collections/films/disagreement/"]:
        assert client.get(path).url.startswith("/accounts/login/")
    assert client.get("/api/v1/collections/films/disagreement/").status_code == 401
    assert client.get("/study/no-such-link/").status_code == 404


def test_picking_lists_popular_ones_first_and_keeps_ticks_through_a_search(client, study, films):
    visitor = Visitor(study, client)
    visitor.join()
    assert visitor.get("pick").context["page"].rows == films
    found = visitor.post("pick", item=[films[0].pk], q="film e")
    assert (found.context["page"].rows, found.context["earlier"]) == ([films[4]], [films[0]])
    assert "Pick 1 more" in visitor.post("pick", item=[films[0].pk], start="").text
    assert visitor.post("finish").request["PATH_INFO"] == visitor.url("pick")


def test_items_of_another_collection_cannot_be_picked(visit, study, films, add_item, collection):
    foreign = add_item("x", to=type(collection).objects.create(name="other"))
    visit(study, [*films[:2], foreign])
    assert set(Sitting.objects.get().picks.all()) == set(films[:2])


def test_unpicking_takes_away_its_waiting_questions(visit, make_study, films):
    visitor = visit(make_study(questions_per_rater=8))
    visitor.state()
    visitor.pick(films[:2])
    assert {question["item"] for question in visitor.answer_all()} <= {"Film A", "Film B"}


def test_coming_back_resumes_at_the_same_question(visit, study):
    visitor = visit(study)
    next_one = visitor.answer()["questions"][0]
    assert (
        visitor.client.get(study.get_absolute_url(), follow=True).context["state"]["questions"][0] == next_one
    )


def test_an_account_resumes_in_any_browser_and_not_after_signing_out(visit, study, signed_in, stranger):
    first = visit(study, client=signed_in(stranger))
    first.answer()
    second = Client()
    second.force_login(stranger, "django.contrib.auth.backends.ModelBackend")
    assert Visitor(study, second).state()["answered"] == 1
    first.client.post("/accounts/logout/")
    assert "I agree" in first.get("own-answers").text


def test_an_unfilled_placeholder_is_no_id_and_an_absurd_id_is_refused(client, visit, study):
    for _ in range(2):
        visit(study, query="?PROLIFIC_PID={{%25PROLIFIC_PID%25}}")
    assert Rater.objects.count() == 2
    assert Visitor(study, client).join("?PROLIFIC_PID=" + "x" * 101).status_code == 400


def test_joining_is_limited_for_each_address(study, monkeypatch):
    monkeypatch.setattr(taking_part, "JOINS_AN_ADDRESS", "2/hour")
    assert [Visitor(study, Client()).join().status_code for _ in range(3)] == [302, 302, 429]
    assert Visitor(study, Client(REMOTE_ADDR="192.0.2.7")).join().status_code == 302


def test_raters_download_and_withdraw_their_own_even_after_closing(visit, study, collection):
    collection.items.update(title="=1+1")
    stays, leaves = visit(study), visit(study)
    stays.answer(1)
    leaves.answer(5)
    collection.studies.update(status="closed")
    (row,) = leaves.download().splitlines()[1:]
    assert ',"\'=1+1",' in row and ',5,"Very strongly","regular"' in row
    assert leaves.post("withdraw").status_code == 400
    assert "your answers are deleted" in leaves.post("withdraw", sure="on").text
    assert [answer.score for answer in Answer.objects.all()] == [1]
    gone = Sitting.objects.exclude(withdrawn=None).get()
    assert not gone.picks.exists() and not gone.questions.exists()


def test_leaving_a_shared_computer_keeps_the_answers(visit, study):
    visitor = visit(study)
    visitor.answer()
    assert "I agree" in visitor.post("leave").text
    assert Answer.objects.count() == 1


def test_addresses_in_the_consent_text_are_links_and_markup_is_not(make_study, client):
    page = client.get(make_study(consent="<b>See</b> https://example.org/ethics").get_absolute_url()).text
    assert '&lt;b&gt;See&lt;/b&gt; <a href="https://example.org/ethics"' in page
