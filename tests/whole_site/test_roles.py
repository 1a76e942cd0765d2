"""Pages, the API and the docs agree on what each role may do."""

import re
from html import unescape
from pathlib import Path

import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from catalog.access import Right
from tests.whole_site.test_every_url import visit

ROOT = Path(__file__).resolve().parents[2]
API = "/api/v1/collections/films/"
# For each right that both have: its page, its call, and who has it.
MANAGERS = {"manager", "admin"}
TWINS = {
    Right.VIEW: ("GET /collections/films/", f"GET {API}items/", {"viewer", "editor", *MANAGERS}),
    Right.TAG: (
        "GET /collections/films/survey/labels/",
        f"POST {API}items/crime-1/tags/",
        {"editor", *MANAGERS},
    ),
    Right.EDIT_ITEMS: ("GET /admin/catalog/item/add/", f"PUT {API}items/crime-1/", MANAGERS),
    Right.DELETE_ITEMS: ("GET /admin/catalog/item/{item}/delete/", f"DELETE {API}items/crime-1/", MANAGERS),
    Right.TRAIN: ("GET /admin/runs/run/add/", f"POST {API}runs/", MANAGERS),
    Right.SEE_RATERS: ("GET /admin/survey/answer/", f"GET {API}answers/", MANAGERS),
}


@pytest.fixture
def clients(accounts, django_user_model):
    """The roles, and for each right a member of staff with just its permissions."""
    users = dict(accounts)
    for right in Right:
        users[right] = user = django_user_model.objects.create(username=right.name, is_staff=True)
        for name in right.rule.permissions.split():
            app, code = name.split(".")
            user.user_permissions.add(Permission.objects.get(content_type__app_label=app, codename=code))
    clients = {who: Client() for who in users}
    for who, user in users.items():
        clients[who].force_login(user, "django.contrib.auth.backends.ModelBackend")
    return clients


def is_let_in(client, method, path):
    reply, _ = visit(client, method, path)
    return reply.status_code not in (401, 403, 404) and "/login/" not in reply.get("Location", "")


@pytest.mark.parametrize("right", TWINS, ids=lambda right: right.name)
def test_a_page_and_its_call_let_in_the_same_people(world, clients, right):
    *requests, roles = TWINS[right]
    by_page, by_call = (
        {who for who, client in clients.items() if is_let_in(client, *request.format(**world.values).split())}
        for request in requests
    )
    assert by_page == by_call
    assert {who for who in by_page if isinstance(who, str)} == roles
    assert right in by_page


def test_nobody_is_shown_a_link_or_button_that_refuses_them(world, clients):
    pages = [path for name, path in world.addresses() if re.match(r"/($|collections/.*/$|api/v1/docs)", path)]
    pages += ["/admin/", "/admin/recommender/modelversion/"]
    pages += [f"/admin/runs/run/{world.values[run]}/change/" for run in ("run", "report")]
    refused = []
    for who, client in clients.items():
        offered = set()
        for path in pages:
            reply, text = visit(client, "GET", path)
            if reply.status_code == 200:
                offered |= set(re.findall(r'(?:href|action)="(/(?:admin|collections)/[^"?]*)', text))
        one_of_a_kind = {re.sub(r"\d+", "", path): unescape(path) for path in sorted(offered)}
        refused += [(who, path) for path in one_of_a_kind.values() if not is_let_in(client, "GET", path)]
    assert refused == []


def test_the_docs_show_every_right_as_it_is():
    page = (ROOT / "docs/roles.md").read_text().lower().replace("`", "")
    for rule in (right.rule for right in Right):
        token = f"{rule.scope}{', sees raters' * bool(rule.token_flag)}"
        cells = [rule.words, rule.role.name, token, ", ".join(rule.permissions.split())]
        assert f"| {' | '.join(cells)} |".lower() in page


def test_templates_ask_only_for_rights_that_exist():
    templates = " ".join(path.read_text() for path in (ROOT / "templates").rglob("*.html"))
    known = {right.name.lower() for right in Right} | {"has_admin_pages"}
    assert set(re.findall(r"\bmay\.(\w+)", templates)) <= known
    assert "is_staff" not in templates


def test_every_admin_form_that_can_be_saved_refuses_a_stale_one(world, signed_in, staff):
    client, unguarded = signed_in(staff), []
    for name, path in world.addresses():
        if path.startswith("/admin/") and name.endswith("_change"):
            text = client.get(path).text
            if 'name="_save"' in text and 'name="_seen"' not in text:
                unguarded.append(name)
    assert unguarded == []
