import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from catalog.models import Collection, Token

LIST = "/api/v1/collections/"


def create_token(*arguments):
    out = StringIO()
    call_command("create_token", *arguments, stdout=out)
    return out.getvalue().removesuffix("\n")


def visible(client, secret):
    reply = client.get(LIST, headers={"Authorization": f"Bearer {secret}"})
    return [one["name"] for one in reply.json()["results"]] if reply.status_code == 200 else reply.status_code


def test_a_token_reads_every_collection_unless_limited(client, collection):
    Collection.objects.create(name="other", is_public=True)
    assert visible(client, create_token("all")) == ["films", "other"]
    assert visible(client, create_token("one", "--collection", "films")) == ["films"]


def test_the_secret_is_not_stored(db):
    secret = create_token("mine")
    assert secret[8:] not in str(Token.objects.values().get())


def test_a_token_made_in_the_admin_works_until_revoked(signed_in, staff, collection):
    client = signed_in(staff)
    page = client.post(reverse("admin:catalog_token_add"), {"name": "mine", "scope": "read"}).text
    secret = re.search(r"tagsite_[\w-]{43}", page)[0]
    assert visible(client, secret) == ["films"]
    client.post(
        reverse("admin:catalog_token_changelist"),
        {"action": "revoke", "_selected_action": Token.objects.get().pk},
    )
    assert visible(client, secret) == 401


def test_a_rate_limit_says_when_to_come_back(api):
    client = api(requests_a_minute=2)
    replies = [client.get(LIST) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 0 < int(replies[2]["Retry-After"]) <= 60


def test_a_senseless_token_is_refused(db):
    with pytest.raises(CommandError, match="requests_a_minute"):
        create_token("mine", "--rate", "0")


def test_a_call_can_be_tried_on_the_api_page(transactional_db, train, open_page, viewer):
    train()
    page = open_page("/api/v1/docs/", viewer)
    call = page.locator("#operations-suggestions-suggest")
    call.locator(".opblock-summary-control").click()
    call.get_by_placeholder("collection").fill("films")
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table")).to_contain_text("gangster")


def test_the_reference_sums_up_every_call(client, db):
    paths = client.get("/api/v1/schema/", {"format": "json"}, headers={"Accept": "application/json"}).json()[
        "paths"
    ]
    assert all(call["summary"] for calls in paths.values() for call in calls.values())
    start = paths["/api/v1/collections/{collection}/runs/"]["post"]
    assert (start["summary"], start["description"][:15]) == ("Trains a model on a worker", "If the same run")
