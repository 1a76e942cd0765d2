"""Every page in Chromium: axe-core finds nothing serious, and nothing is wider than the screen."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from catalog.models import Collection

pytestmark = pytest.mark.slow

LOOKS = {"light": {"width": 1200, "height": 800}, "dark": {"width": 390, "height": 800}}
# Django's own pages for deleting and for history are as Django makes them.
LEFT_OUT = ("_delete", "_history")


def html_pages(world, client):
    Collection.objects.create(name="empty")
    for name, path in world.addresses():
        variants = [path, path.replace("films", "empty")] if path.startswith("/collections/") else [path]
        for one in [] if name.endswith(LEFT_OUT) else variants:
            reply = client.get(one)
            if reply.status_code == 200 and reply.getvalue().lstrip().lower().startswith(b"<!doctype html"):
                yield one
    yield f"/collections/films/explore/?step={world.values['item']}"
    yield "/collections/films/playground/?tag=violent"
    yield "/nothing/"


def faults(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = [
        f"{one['id']}: {one['nodes'][0]['html'][:150]}"
        for one in found
        if one["impact"] in ("serious", "critical")
    ]
    return serious + ["too wide"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize("look", LOOKS)
def test_every_page(transactional_db, world, open_page, signed_in, staff, look):
    page, found = open_page("/", staff, color_scheme=look, viewport=LOOKS[look]), {}
    for path in list(html_pages(world, signed_in(staff))):
        page.goto(path)
        if path == "/api/v1/docs/":
            page.get_by_role("button", name="Authorize").wait_for()
        found[path] = faults(page)

    page.goto(world.study.get_absolute_url())
    page.get_by_role("button", name="agree").click()
    page.get_by_role("checkbox").first.check()
    found["picking"] = faults(page)
    page.get_by_role("button", name="Start rating").click()
    page.wait_for_url("**/rate/")
    found["rating"] = faults(page)
    report = "\n".join(f"{path} {fault}" for path, listed in found.items() for fault in listed)
    assert not report, report
