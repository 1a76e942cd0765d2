import pytest
from django.test import Client
from django.urls import reverse

SUGGEST = "/api/v1/collections/films/suggest/"
ELEVEN_MB = {"CONTENT_LENGTH": str(11 * 2**20)}


@pytest.mark.parametrize("path", [SUGGEST, "/accounts/login/", "/admin/login/"])
def test_a_large_body_is_refused_unread(api, collection, path):
    reply = api().post(path, {}, **ELEVEN_MB)
    assert reply.status_code == 413
    assert "over the limit of 10.0" in reply.text


def test_staff_may_upload_more_but_not_without_limit(signed_in, staff, settings):
    settings.UPLOAD_LIMIT = 12 * 2**20
    reply = signed_in(staff).post(reverse("admin:import_upload"), CONTENT_LENGTH=str(13 * 2**20))
    assert "over the limit of 12.0" in reply.text


@pytest.mark.parametrize(
    "body", ["[" * 100_000, "{", '"text"', '{"tags": ["\\u0000"]}', '{"tags": ["\\ud800"]}']
)
def test_odd_bodies_are_a_clear_error(api, collection, body):
    reply = api().generic("POST", SUGGEST, body, "application/json")
    assert (reply.status_code, reply["Content-Type"]) == (400, "application/problem+json")


def test_a_nul_in_an_address_is_refused(signed_in, viewer):
    assert signed_in(viewer).get("/collections/films/?q=%00").status_code == 400


def test_a_session_cannot_write_through_the_api_without_the_csrf_token(editor):
    client = Client(enforce_csrf_checks=True)
    client.force_login(editor, "django.contrib.auth.backends.ModelBackend")
    reply = client.post("/api/v1/collections/films/items/", '{"items": [{"id": "1"}]}', "text/plain")
    assert reply.status_code == 403


def test_a_forgotten_slash_is_explained(api, collection):
    reply = api().post(SUGGEST.rstrip("/"), {})
    assert (reply.status_code, "ends with a slash" in reply.json()["detail"]) == (404, True)


def test_an_unknown_host_name_is_explained(client, db):
    reply = client.get("/", headers={"Host": "tags.example"})
    assert (reply.status_code, "TAGSITE_HOSTS" in reply.text) == (400, True)


@pytest.mark.parametrize(
    ("origin", "words"),
    [("http://testserver", "reload the page"), ("https://testserver", "BEHIND_TLS_PROXY")],
)
def test_a_form_that_cannot_be_verified_says_what_to_do(db, origin, words):
    reply = Client(enforce_csrf_checks=True).post("/accounts/login/", headers={"Origin": origin})
    assert (reply.status_code, words in reply.text) == (403, True)
