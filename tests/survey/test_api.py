from survey.models import Answer, Rater

ANSWERS = "/api/v1/collections/films/answers/"


def test_answers_are_listed_and_filtered(api, add_answers):
    add_answers("a", "AC/DC", [1, 2, 3])
    add_answers("b", "dogs", [4, -1])
    Rater.objects.filter(external_id="r2").update(excluded=True)
    client = api(sees_raters=True)

    def scores(**query):
        return [answer["score"] for answer in client.get(ANSWERS, query).json()["results"]]

    assert scores() == [1, 2, 4, -1]
    assert scores(tag="ac/dc", everything=True) == [1, 2, 3]
    assert scores(item="b", rater="r1") == [-1]
    assert scores(page=2, page_size=3) == [-1]


def test_answers_are_stored_all_or_none(api, films):
    client, good = (
        api("write", sees_raters=True),
        {"rater": 7, "item": "0", "tag": "funny", "score": "not sure"},
    )
    assert client.post(ANSWERS, {"answers": [good, good | {"item": "none"}]}).status_code == 404
    assert client.post(ANSWERS, {"answers": [good, good | {"score": 6}]}).status_code == 400
    assert not Rater.objects.exists()
    assert client.post(ANSWERS, {"answers": [good]}).json()["added"] == 1
    assert client.post(ANSWERS, client.get(ANSWERS).json() | {"answers": [good]}).json()["unchanged"] == 1
    assert Answer.objects.get().score == -1


def test_answers_take_a_token_that_sees_raters(api, collection):
    assert api("train").get(ANSWERS).status_code == 403
    assert api("train").post(ANSWERS, {"answers": []}).status_code == 403
    assert api("read", sees_raters=True).post(ANSWERS, {"answers": []}).status_code == 403
