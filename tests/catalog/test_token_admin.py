from contextlib import closing
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from catalog.models import Token

LIST = "/api/v1/collections/"


def test_reloading_the_new_tokens_page_makes_no_second_one(transactional_db, open_page, staff):
    page = open_page(reverse("admin:catalog_token_add"), staff)
    page.fill("#id_name", "mine")
    page.locator("[name=_save]").click()
    secret = page.locator("#secret").inner_text()
    page.reload()
    expect(page.get_by_text("has been made already")).to_be_visible()
    assert Token.objects.count() == 1
    assert secret not in page.content()
    expect(page.get_by_role("row", name="mine")).to_contain_text(f"{secret[:14]}…")


def test_a_form_opened_before_revoking_does_not_revive_the_token(transactional_db, open_page, staff):
    token = Token(name="mine")
    token.issue()
    page = open_page(reverse("admin:catalog_token_change", args=[token.pk]), staff)
    Token.objects.update(revoked=True)
    page.fill("#id_name", "renamed")
    page.locator("[name=_save]").click()
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    expect(page.locator("#id_revoked")).to_be_checked()
    expect(page.locator("#id_revoked")).to_be_disabled()
    page.locator("[name=_save]").click()
    row = page.get_by_role("row", name="renamed")
    expect(row).to_contain_text("Revoked")
    expect(row.locator("img")).to_have_count(0)


def test_revoking_is_final(signed_in, staff):
    token = Token(name="mine")
    token.issue()
    address = reverse("admin:catalog_token_change", args=[token.pk])
    for ticked in ({"revoked": "on"}, {}):
        assert signed_in(staff).post(address, {"name": "mine", "scope": "read", **ticked}).status_code == 302
        assert Token.objects.get().revoked


def test_use_is_noted_now_and_then_and_not_on_every_call(api):
    client = api()
    client.get(LIST)
    first = Token.objects.get().last_used
    assert timezone.now() - first < timedelta(minutes=1)
    with CaptureQueriesContext(connection) as queries:
        client.get(LIST)
    assert not [query for query in queries if "UPDATE" in query["sql"]]
    Token.objects.update(last_used=first - timedelta(minutes=6))
    client.get(LIST)
    assert Token.objects.get().last_used > first


def test_a_call_that_only_reads_does_not_queue_behind_a_writer(transactional_db, collection, api):
    client, writer = api(), connection.copy()
    with closing(writer), writer.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("UPDATE catalog_collection SET title = 'being written'")
        waits = []

        def note_patience(execute, sql, *rest):
            if sql.startswith("UPDATE") and connection.vendor == "sqlite":
                waits.append(connection.connection.execute("PRAGMA busy_timeout").fetchone()[0])
            return execute(sql, *rest)

        with connection.execute_wrapper(note_patience):
            assert client.get(LIST).status_code == 200
    assert waits == [0] * (connection.vendor == "sqlite")
    client.get(LIST)
    assert Token.objects.get().last_used


def test_a_token_without_a_prefix_gets_it_at_its_next_use(db, client):
    secret = Token(name="old").issue()
    Token.objects.update(prefix="")
    client.get(LIST, headers={"Authorization": f"Bearer {secret}"})
    assert Token.objects.get().prefix == secret[:14]


def test_the_reference_asks_for_a_token_alone(transactional_db, collection, open_page):
    page = open_page("/api/v1/docs/")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(Token(name="mine").issue())  # fails if there is a second box
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    call = page.locator("[id$=list_collections]")
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table")).to_contain_text("films")
