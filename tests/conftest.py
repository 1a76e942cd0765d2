"""Fixtures that tests of every app share. With DATABASE_URL set, the tests run on Postgres."""

import os
import shutil
from pathlib import Path

import pytest
from django.contrib.auth.models import Permission
from django.db import connections
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from rest_framework.test import APIClient

from catalog.items import ItemRecord, save_items
from catalog.models import Collection, Token
from catalog.tagging import add_tag
from recommender.training import training_run
from runs.foreground import run_here
from tests.services import Postgres, Redis
from tests.site import Site
from tests.support import missing

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

PASSWORD = "a long test password"


def pytest_collection_modifyitems(items):
    if not os.environ.get("ALL"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow: `make test ALL=1` runs it"))


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    storage = {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": tmp_path / "files"},
    }
    settings.STORAGES = {**settings.STORAGES, "default": storage}


@pytest.fixture(autouse=True)
def no_heartbeat(monkeypatch):
    """Its thread cannot see into a test's transaction. The tests with real processes keep it."""
    monkeypatch.setattr("runs.progress.BEAT_SECONDS", 3600)


@pytest.fixture
def tiny_encoder(settings, tmp_path):
    """Gives the site a text encoder, which knows only the synonyms in tests/encoders.py."""
    from tests.encoders import write_tiny_encoder

    settings.TEXT_ENCODER = str(write_tiny_encoder(tmp_path))
    return settings.TEXT_ENCODER


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return folder


@pytest.fixture
def collection(db):
    """Private and empty."""
    return Collection.objects.create(name="films")


@pytest.fixture
def add_item(collection):
    def add(external_id, tags=(), to=collection, **fields):
        item = to.items.create(external_id=str(external_id), **fields)
        for tag in tags:
            add_tag(item, tag, "fixture")
        return item

    return add


@pytest.fixture
def staff(django_user_model):
    return django_user_model.objects.create_superuser("staff", "staff@example.org", PASSWORD)


@pytest.fixture
def manager(django_user_model):
    user = django_user_model.objects.create(username="manager", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="manage_collections"))
    return user


@pytest.fixture
def stranger(django_user_model):
    return django_user_model.objects.create_user("stranger", "stranger@example.org", PASSWORD)


@pytest.fixture
def viewer(django_user_model, collection):
    return collection.viewers.create(username="viewer")


@pytest.fixture
def editor(django_user_model, collection):
    return collection.editors.create(username="editor")


@pytest.fixture
def signed_in(client):
    """`signed_in(user)` is a test client."""

    def sign_in(user):
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def api(db):
    """`api(scope, **token_fields)` is a JSON client with such a token."""

    def with_token(scope="read", **fields):
        client = APIClient()
        client.default_format = "json"
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {Token(name='test', scope=scope, **fields).issue()}")
        return client

    return with_token


@pytest.fixture
def browser(monkeypatch):
    """Chromium, through Playwright. Use it with `live_server`."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # tests share the cores with real workers
    program = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium")
    # Playwright keeps an event loop running in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
        connections.close_all()  # inside that loop, this thread has had connections of its own


@pytest.fixture
def open_page(browser, live_server, signed_in):
    """`open_page(path, user=None, **context_options)` is a tab. A script or policy error fails the test."""
    errors = []

    def open_(path, user=None, **options):
        context = browser.new_context(base_url=live_server.url, **options)
        if user:
            session = signed_in(user).cookies.pop("sessionid").value
            context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "console",
            lambda line: "Content Security Policy" in line.text and errors.append(f"{page.url} {line.text}"),
        )
        page.goto(path)
        return page

    yield open_
    assert not errors, "\n".join(errors)


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.installed:
        missing("Postgres")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    if not Redis.installed:
        missing("Redis")
    with Redis() as server:
        yield server


@pytest.fixture
def site_variables():
    """A test module can give its sites others."""
    return {}


@pytest.fixture
def sqlite_site(tmp_path, site_variables):
    with Site(tmp_path / "sqlite", **site_variables) as site:
        yield site


@pytest.fixture
def postgres_site(tmp_path, postgres, redis, site_variables):
    services = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    with Site(tmp_path / "postgres", **services, **site_variables) as site:
        site.run("migrate")
        yield site


@pytest.fixture(params=["sqlite_site", "postgres_site"])
def site(request):
    """Real processes, on each database in turn. Mark the test `own_site`."""
    return request.getfixturevalue(request.param)


FILMS = {
    "crime": (["mafia", "violent", "gangster", "new york"], "Crime"),
    "space": (["space", "aliens", "robots", "future"], "Sci-Fi"),
    "toon": (["pixar", "funny", "animation", "toys"], "Children"),
}


@pytest.fixture
def films(collection):
    """Three clear kinds of film. `crime-0` lacks the first tag of its kind, and so on."""
    records = [
        ItemRecord(
            id=f"{kind}-{n}",
            title=f"{kind} film {n}",
            tags=tags[: n % 5] + tags[n % 5 + 1 :],
            autotags=[genre],
        )
        for kind, (tags, genre) in FILMS.items()
        for n in range(20)
    ]
    save_items(collection, records)
    collection.refresh_from_db()
    return collection


@pytest.fixture
def train(films):
    """`train(model, **params)` trains on the films and returns the run."""

    def train_(model="linear", **params):
        run = run_here(training_run(films, model, params))
        films.refresh_from_db()
        return run

    return train_
