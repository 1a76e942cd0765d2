"""Nothing that a person does is lost because htmx was replacing part of the page just then."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from recommender.training import training_run
from tests.importing import save
from transfer.uploads import storing

pytestmark = pytest.mark.django_db(transaction=True)


def after_the_next_swap(page, script):
    """Runs the script sooner than any hand could."""
    listener = f"() => queueMicrotask(() => {{ {script} }})"
    page.evaluate(f"document.addEventListener('htmx:afterSwap', {listener}, {{once: true}})")


@pytest.fixture
def preview(open_page, staff, tmp_path):
    page = open_page(reverse("admin:import_upload"), staff)
    page.get_by_label("Files").set_input_files(save(tmp_path / "liste.csv", "Nr;Worte\n1;a, b\n"))
    page.get_by_role("button", name="Preview").click()
    page.wait_for_url("**/preview/?*")
    return page


def test_a_correction_straight_after_another_reaches_the_preview(preview):
    after_the_next_swap(
        preview,
        """const select = document.getElementById("id_column-0-1");
        select.value = "tags";
        select.dispatchEvent(new Event("change", {bubbles: true}));""",
    )
    preview.get_by_label("Nr").select_option("id")
    expect(preview.locator(".records li")).to_have_text(["a", "b"])


def test_a_correction_that_fails_says_so(preview):
    storing.delete(preview.evaluate("new URLSearchParams(location.search).get('upload')"))
    preview.get_by_label("Nr").select_option("id")
    expect(preview.locator("#trouble")).to_contain_text("That upload is no longer kept")


def test_what_was_just_swapped_in_works_at_once(open_page, editor, add_item):
    page = open_page(add_item(1, ["one", "two", "three"]).get_absolute_url(), editor)
    page.evaluate("window.neverReloaded = true")
    after_the_next_swap(page, """document.querySelector("[aria-label='Remove two']").click();""")
    page.get_by_role("button", name="Remove one").click()
    expect(page.locator("#user-tags li a")).to_have_text(["three"])
    assert page.evaluate("window.neverReloaded")


def test_a_runs_page_can_refresh_in_the_middle_of_a_click_on_cancel(open_page, staff, films):
    page = open_page(training_run(films, "popular").get_absolute_url(), staff)
    cancel = page.get_by_role("button", name="Cancel")
    cancel.hover()
    page.mouse.down()
    page.evaluate("new Promise(done => document.addEventListener('htmx:afterSettle', () => done()))")
    page.mouse.up()
    expect(page.locator("#state")).to_have_text("Cancelled")


def test_the_playgrounds_live_answer_does_not_call_off_adding_a_tag(open_page, viewer, train):
    train()
    page, held = open_page("/collections/films/playground/", viewer), []
    page.route("**/playground/?*", lambda route: route.continue_() if held else held.append(route))
    with page.expect_response("**/playground/?*"):  # the live answer, while the form's request is held
        page.get_by_label("Type a tag").evaluate(
            """field => {
                field.value = "pixar";
                field.dispatchEvent(new Event("input", {bubbles: true}));
                field.form.requestSubmit();
            }"""
        )
    held[0].continue_()
    expect(page.get_by_role("button", name="Remove pixar")).to_be_visible()
