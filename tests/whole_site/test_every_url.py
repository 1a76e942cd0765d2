"""Every URL, as every kind of visitor. A new URL fails here until it is given a rule."""

from itertools import product

import pytest
from django.db import transaction
from django.test import Client

from catalog.models import Collection, Token
from tests.whole_site.conftest import MARKUP, RATER, routes

TOKENS = {"read", "write", "train", "sees raters"}
ACCOUNTS = {"member", "bare staff", "viewer", "editor", "manager", "admin"}
EVERYONE = {"stranger", "rater", "other token", *ACCOUNTS, *TOKENS}
MANAGERS = {"manager", "admin"}
EDITORS = {"editor", *MANAGERS}
VIEWERS = {"viewer", *EDITORS}
READ, WRITE, WRITE_ITEMS = VIEWERS | TOKENS, EDITORS | TOKENS - {"read"}, MANAGERS | TOKENS - {"read"}
TRAIN, SEE_RATERS = MANAGERS | {"train", "sees raters"}, MANAGERS | {"sees raters"}
ADMINS_ONLY = ("/admin/auth/", "/admin/axes/", "/admin/catalog/token/")


def rule(names, read, change=None):
    return dict.fromkeys(names.split(), (read, change or read))


# Who may GET, and who may use any other method.
RULES = {
    **rule("collections health-live health-ready api-schema api-docs login logout study", EVERYONE),
    **rule("password_reset password_reset_done password_reset_confirm password_reset_complete", EVERYONE),
    **rule("password_change password_change_done", ACCOUNTS),
    **rule("items item next-item previous-item tags tag completions download-items", VIEWERS),
    **rule("models playground download-suggestions reports report report-json report-csv", VIEWERS),
    **rule("explore item-relevance tag-relevance genome-scores.csv genome-tags.csv", VIEWERS),
    **rule("studies disagreement", VIEWERS),
    **rule("add-item-tag remove-item-tag judge forget-rejection tag-labels download-labels", EDITORS),
    **rule("publish-column", MANAGERS),
    **rule("vocabulary term narrower-terms download-turtle download-rdf", VIEWERS),
    **rule("add-term change-term unsettled-tags settle-tag duplicate-tags judge-pair", MANAGERS),
    **rule("vocabulary-settings configure-vocabulary", MANAGERS),
    **rule("by-meaning similar-items", VIEWERS),
    **rule("encode", MANAGERS),
    **rule("api-search api-item-nearest", READ),
    **rule("download-answers", MANAGERS),
    **rule("study-pick study-rate study-answer study-undo study-finish", {"rater"}),
    **rule("study-own-answers study-download study-withdraw study-leave", {"rater"}),
    **rule("api-collections", ACCOUNTS | TOKENS | {"other token"}),
    **rule("api-suggest api-suggest-batch api-item-suggestions api-models api-tags api-disagreement", READ),
    **rule("api-relevance api-item-relevance api-item-similar api-tag-items api-report", READ),
    **rule("api-item-tags api-item-feedback", READ, WRITE),
    **rule("api-items api-item", READ, WRITE_ITEMS),
    **rule("api-reports", READ, TRAIN),
    **rule("api-runs api-run api-run-cancel", TRAIN),
    **rule("api-answers api-raters", SEE_RATERS),
}


def rule_for(name, path):
    if not path.startswith("/admin/") or name == "login":
        return RULES[name]
    if path.startswith(ADMINS_ONLY) or name == "catalog_collection_delete":
        return {"admin"}, {"admin"}
    # The admin's frame, such as its empty front page, is open to all staff.
    is_frame = name in ("index", "jsi18n", "password_change", "password_change_done")
    return (MANAGERS | {"bare staff"} if is_frame else MANAGERS,) * 2


@pytest.fixture
def visitors(world, accounts):
    clients = {who: Client() for who in EVERYONE}
    for who, user in accounts.items():
        clients[who].force_login(user, "django.contrib.auth.backends.ModelBackend")
    clients["rater"].post(world.study.get_absolute_url(), {"consent": "on"})
    other = Collection.objects.create(name="other")
    tokens = {
        **{scope: Token(scope=scope) for scope in ("read", "write", "train")},
        "sees raters": Token(scope="train", sees_raters=True),
        "other token": Token(scope="train", sees_raters=True, collection=other),
    }
    return clients | {
        who: Client(headers={"Authorization": f"Bearer {token.issue()}"}) for who, token in tokens.items()
    }


def visit(client, method, path):
    """The reply and its text. Whatever the request changed is undone."""
    cookies = client.cookies.output()
    with transaction.atomic():
        reply = client.generic(method, path, "{}" if method != "GET" else "", "application/json")
        text = reply.getvalue().decode()
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies.replace("Set-Cookie: ", ""))
    return reply, text


def was_turned_away(reply, world):
    gate = reply.get("Location", "")
    doors = ("/admin/", world.study.get_absolute_url())
    return reply.status_code in (401, 403, 404) or "/login/" in gate or gate in doors


def test_every_url_has_a_rule():
    names = {name for name, route in routes() if not route.startswith("admin/")}
    assert names == RULES.keys()


def test_each_visitor_gets_what_the_rules_say_and_nothing_more(world, visitors):
    for (who, client), (name, path) in product(visitors.items(), world.addresses()):
        for method in ("GET", "POST") if path.startswith("/admin/") else ("GET", "POST", "PUT", "DELETE"):
            reply, text = visit(client, method, path)
            allowed = who in rule_for(name, path)[method != "GET"]
            case = (who, method, path, reply.status_code)
            assert reply.status_code < 500, case
            if not allowed:
                assert reply.status_code == 405 or was_turned_away(reply, world) or name == "logout", case
            elif method == "GET" and not path.startswith("/admin/"):
                assert not was_turned_away(reply, world), case
            elif "/collections/" in path and method in reply.get("Allow", method):
                assert reply.status_code not in (401, 403), case
            if who not in READ and not name.startswith("study"):
                assert "hidden</script>" not in text and "hidden&lt;" not in text, case
            if who not in SEE_RATERS:
                assert f"{RATER}-" not in text, case
            if text and reply["Content-Type"].startswith("text/html"):
                assert MARKUP not in text, case
                assert "default-src 'self'" in reply["Content-Security-Policy"], case


def test_a_private_collection_looks_like_none_at_all(world, visitors):
    outsiders = [visitors[who] for who in ("stranger", "member", "bare staff", "rater", "other token")]
    for client, (_, path) in product(outsiders, world.addresses()):
        if "/collections/films/" in path:
            private, missing = (
                visit(client, "GET", path.replace("films", name))[0] for name in ("films", "nones")
            )
            assert (private.status_code, len(private.content)) == (
                missing.status_code,
                len(missing.content),
            ), path


def test_making_a_collection_public_opens_only_its_viewers_pages(world, visitors):
    Collection.objects.update(is_public=True)
    for name, path in world.addresses():
        if path.startswith("/collections/"):
            reply, text = visit(visitors["stranger"], "GET", path)
            assert reply.status_code == 405 or was_turned_away(reply, world) != (RULES[name][0] == VIEWERS), (
                path
            )
            assert f"{RATER}-" not in text, path
