import pytest

from catalog import tags
from catalog.models import Collection
from catalog.tagging import add_tag
from recommender.models import ModelSettings
from recommender.review.verdicts import acceptance

BASE = "/api/v1/collections/films"


def names(reply):
    assert reply.status_code == 200, reply.json()
    return [suggestion["tag"] for suggestion in reply.json()["suggestions"]]


@pytest.fixture
def suggest(api, train):
    train()
    client = api()
    return lambda **query: client.post(f"{BASE}/suggest/", query)


def test_an_unseen_item_gets_the_tags_of_its_kind(suggest):
    reply = suggest(id="007", tags=["MAFIA", "violent", "unheard of"], limit=2)
    assert sorted(names(reply)) == ["gangster", "new york"]
    answer = reply.json()
    assert [answer[key] for key in ("id", "model", "version", "unknown_tags")] == [
        "007",
        "linear",
        1,
        ["unheard of"],
    ]


def test_autotags_alone_are_enough(suggest):
    assert sorted(names(suggest(autotags=["sci-fi"], limit=4))) == ["aliens", "future", "robots", "space"]


def test_the_threshold_cuts_the_list(suggest):
    scores = [suggestion["score"] for suggestion in suggest(tags=["mafia"]).json()["suggestions"]]
    assert len(names(suggest(tags=["mafia"], threshold=scores[2]))) == 3


def test_a_stored_item_is_answered_from_its_tags_as_they_are_now(suggest, films):
    assert names(suggest(item="crime-0"))[0] == "mafia"
    add_tag(films.items.with_id("crime-0"), "mafia", "someone")
    assert "mafia" not in names(suggest(item="crime-0", limit=100))


def test_an_id_is_only_repeated(suggest):
    assert names(suggest(id="crime-0", tags=["space"])) == names(suggest(tags=["space"]))
    assert names(suggest(id="crime-0")) == names(suggest())


def test_suggestions_follow_tag_changes_at_once(suggest, films):
    names(suggest(tags=["mafia"]))
    tags.rename(films.tags.named("gangster"), "Mobster")
    tags.set_blocked(films.tags.named("violent"), True)
    tags.delete(films.tags.named("new york"))
    tags.merge(films.tags.named("robots"), films.tags.named("aliens"))
    everything = names(suggest(tags=["mafia"], limit=100))
    assert everything[0] == "Mobster"
    assert sorted(everything[1:]) == ["aliens", "animation", "funny", "future", "pixar", "space", "toys"]
    assert "aliens" not in names(suggest(tags=["robots"], limit=100))
    assert "Mobster" not in names(suggest(tags=["gangster"], limit=100))


def test_a_tag_merged_into_a_new_one_is_suggested_under_the_new_name(suggest, films):
    tags.merge(films.tags.named("gangster"), tags.get_or_create(films, "crook"))
    assert "crook" in names(suggest(tags=["mafia"], limit=3))


def test_a_batch_answers_in_order_and_like_single_calls(api, suggest):
    queries = [{"tags": ["pixar"]}, {"item": "space-1"}, {}, {"item": "space-1"}]
    results = api().post(f"{BASE}/suggest/batch/", {"queries": queries, "limit": 1}).json()["results"]
    assert [result["id"] for result in results] == [None, "space-1", None, "space-1"]
    assert [[r["suggestions"][0]["tag"]] for r in results] == [names(suggest(**q, limit=1)) for q in queries]


def test_accepting_adds_the_tag_and_rejecting_hides_it_for_that_item(api, films, train):
    train()
    client = api("write")
    client.post(f"{BASE}/items/crime-0/feedback/", {"tag": "mafia", "accepted": False})
    client.post(f"{BASE}/items/crime-1/feedback/", {"tag": "violent", "accepted": True})
    assert "mafia" not in names(client.get(f"{BASE}/items/crime-0/suggestions/?limit=100"))
    assert "mafia" in names(client.get(f"{BASE}/items/crime-5/suggestions/"))
    assert "violent" in client.get(f"{BASE}/items/crime-1/").json()["tags"]
    assert acceptance(films) == [{"model": "linear", "version": 1, "judged": 2, "taken": 1, "share": 0.5}]
    tags.merge(films.tags.named("mafia"), films.tags.named("toys"))
    assert "toys" not in names(client.get(f"{BASE}/items/crime-0/suggestions/?limit=100"))


@pytest.mark.parametrize("credit", [{"model": "blnd"}, {"model": "linear", "version": 2}])
def test_feedback_for_a_model_that_does_not_exist_is_refused(api, films, train, credit):
    train()
    verdict = {"tag": "mafia", "accepted": True, **credit}
    assert api("write").post(f"{BASE}/items/crime-0/feedback/", verdict).status_code == 400
    assert not films.items.with_id("crime-0").feedback.exists()


def test_the_admins_choice_answers_and_otherwise_the_strongest(suggest, films, train):
    train("popular")
    assert suggest().json()["model"] == "linear"
    assert suggest(model="popular").json()["model"] == "popular"
    ModelSettings.objects.create(collection=films, suggester="popular")
    films.revise()
    assert suggest().json()["model"] == "popular"


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ({"item": "nothing"}, 404, "no item with the id “nothing”"),
        ({"item": "crime-0", "tags": ["x"]}, 400, "either `item`"),
        ({"tag": ["mafia"]}, 400, "did you mean “tags”"),
        ({"keywords": ["mafia"]}, 400, "did you mean “tags”"),
        ({"tags": "mafia"}, 400, "tags: Input should be a valid list"),
        ({"limit": 0}, 400, "limit"),
        ({"model": "genome"}, 400, "no suggester called “genome”"),
        ({"model": "als"}, 409, "tagsite train films als"),
    ],
)
def test_mistakes_are_named(suggest, query, status, words):
    reply = suggest(**query)
    assert (reply.status_code, reply["Content-Type"]) == (status, "application/problem+json")
    assert words in reply.json()["detail"]


def test_asking_before_training_says_what_to_do(api):
    Collection.objects.create(name="films")
    reply = api().post(f"{BASE}/suggest/", {})
    assert reply.status_code == 409
    assert "No suggester has been trained" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("post", "suggest/", {"text": "a mafia story"}, 400, "did you mean “description”"),
        ("post", "suggest/?limit=1", {"tags": ["mafia"]}, 400, "“limit” belongs in the JSON body"),
        ("post", "suggest/", [{"tags": ["mafia"]}], 400, "should be a JSON object"),
        ("get", "suggest/", None, 405, "takes POST, not GET"),
        ("get", "items/?search=toy", None, 400, "no parameter “search”. It has page, page_size, q, tag"),
        ("get", "runs/999/", None, 404, "no run 999"),
        ("get", "", None, 404, "no such call. The calls are listed"),
    ],
)
def test_a_likely_mistake_is_named_and_not_answered(api, collection, method, path, body, status, words):
    reply = getattr(api("train"), method)(f"{BASE}/{path}", body)
    assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.json()
