import pytest

from recommender.relevance.api import PredictedPairs, RankedPairs, SimilarItems
from survey.models import Answer

URL = "/api/v1/collections/films/"


def test_pairs_are_answered_in_order(trained, api):
    pairs = [{"item": 4, "tag": "Mafia"}, {"item": "4", "tag": "AC/DC"}, {"item": "4", "tag": "never asked"}]
    answer = PredictedPairs(**api().post(URL + "relevance/", {"pairs": pairs}).json())
    assert (answer.model, answer.version, answer.simulated) == ("vig", 1, False)
    assert [(row.tag, row.rating, row.basis) for row in answer.results] == [
        ("Mafia", 5, "surveyed tag"),
        ("AC/DC", 1, "surveyed tag"),
        ("never asked", 1, "unsurveyed tag"),
    ]
    assert api().post(URL + "relevance/", {"pairs": []}).json()["results"] == []


def test_only_a_caller_who_sees_raters_may_give_one(trained, api, viewer, staff, signed_in):
    def ask(client, rater):
        body = {"pairs": [{"item": "1", "tag": "mafia", "rater": rater}]}
        options = {} if hasattr(client, "credentials") else {"content_type": "application/json"}
        return client.post(URL + "relevance/", body, **options)

    real, made_up = ask(api("train"), "ann"), ask(api("train"), "nobody")
    assert (real.status_code, real.json()) == (403, made_up.json())
    assert ask(signed_in(viewer), "ann").status_code == 403
    assert ask(signed_in(staff), "ann").status_code == ask(api(sees_raters=True), "ann").status_code == 200


def test_rankings_are_paged_and_keep_few_answers_private(trained, api):
    client = api()
    first = RankedPairs(**client.get(URL + "tags/AC/DC/items/?page_size=4").json())
    assert {row.title[:5] for row in first.results} == {"Farce"}
    assert "Farce" not in {row["title"][:5] for row in client.get(first.next).json()["results"]}

    Answer.objects.filter(rater__external_id="ann").delete()
    hidden, shown = (
        RankedPairs(**each.get(URL + "items/1/relevance/").json()) for each in (client, api(sees_raters=True))
    )
    assert {row.tag for row in hidden.results[:2]} == {"mafia", "violent"}
    assert [row.answers for row in hidden.results] == [None] * 5
    assert shown.results[0].answers.counts == [0, 0, 0, 0, 2]


def test_similar_items_follow_the_critiques(trained, api):
    def kinds(query):
        answer = SimilarItems(**api().get(f"{URL}items/1/similar/?{query}").json())
        assert "1" not in [row.item for row in answer.results]
        return [row.title[:-2] for row in answer.results], answer

    assert kinds("limit=3")[0] == ["Mob"] * 3
    assert kinds("limit=4&more=space")[0] == ["Star war"] * 4
    found, answer = kinds("limit=4&less=Violent&more=funny")
    assert found == ["Mob comedy"] * 4
    assert answer.results[0].in_common == ["mafia"]
    assert answer.results[0].relevance["Violent"] < 0.5 < answer.relevance["Violent"]
    assert "funny" in answer.offered


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("items/99/similar/", 404, "no item"),
        ("items/1/similar/?more=nonsense", 404, "no tag"),
        ("items/1/similar/?more=funny&less=FUNNY", 400, "twice"),
        ("items/1/relevance/?model=linear", 400, "Choose from"),
        ("tags/mafia/items/?model=tagdl", 409, "has not been trained"),
        ("tags/space/items/", 404, "blocked"),
    ],
)
def test_mistakes_are_named(collection, trained, api, path, status, words):
    collection.tags.filter(name="space").update(blocked=True)
    response = api().get(URL + path)
    assert (response.status_code, words in response.json()["detail"]) == (status, True)


def test_a_model_that_tells_no_items_apart_finds_none_similar(films, train, api):
    train("average")
    answer = api().get(URL + "items/1/similar/").json()
    assert (answer["results"], answer["offered"]) == ([], {})
