import time

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from catalog.models import Collection
from runs import queueing
from runs.execution import execute
from runs.jobs import IMPORT
from runs.models import Run
from tests.importing import save, stored
from transfer.uploads import storing

pytestmark = pytest.mark.django_db
BAD = '{"id": "1", "tags": ["a"]}\n{"title": "no id"}\n{oops\n'


def test_bad_rows_are_listed_and_not_even_the_collection_is_stored(tmp_path):
    with pytest.raises(CommandError, match=r"i\.jsonl, line 2: id: .*\n.*line 3: not valid JSON"):
        call_command("import_data", "new", save(tmp_path / "i.jsonl", BAD))
    assert not Collection.objects.exists()


def test_bad_rows_can_be_skipped_and_unread_files_are_named(tmp_path, capsys):
    save(tmp_path / "in" / "i.jsonl", BAD)
    save(tmp_path / "in" / "photo.jpg", b"\xff\xd8\0")
    call_command("import_data", "new", tmp_path / "in", "--skip-bad-rows")
    out, err = capsys.readouterr()
    assert out == "items: 1 added, 0 changed, 0 unchanged\n"
    assert "Bad rows skipped: 2" in err
    assert f"Did not read {tmp_path}/in/photo.jpg" in err


def upload(client, name, text, query=""):
    file = SimpleUploadedFile(name, text.encode())
    return client.post(reverse("admin:import_upload") + query, {"files": file}, follow=True)


def test_an_upload_is_previewed_corrected_imported_and_deleted(signed_in, staff, collection):
    client = signed_in(staff)
    page = upload(client, "liste.csv", "Nr;Worte\n1;<b>a</b>, b\n2;c\n", f"?collection={collection.pk}")
    address = page.redirect_chain[-1][0]
    assert "none of the columns “Nr”, “Worte” is known" in page.text
    assert 'value="films"' in page.text
    client.post(address, {"collection": "films", "start": ""})
    assert not Run.objects.exists()

    form = {"collection": "films", "column-0-0": "id", "column-0-1": "tags"}
    assert "<li>&lt;b&gt;a&lt;/b&gt;</li>" in client.post(address, form).text
    misnamed = client.post(address, form | {"collection": "???", "start": ""}).text
    assert misnamed.index("Use letters, digits") < misnamed.index("What each column holds")
    run_page = client.post(address, form | {"start": ""}).url
    assert execute(Run.objects.get().pk)
    assert stored("item") == [{"id": "1", "tags": ["<b>a</b>", "b"]}, {"id": "2", "tags": ["c"]}]
    assert "Read liste.csv: a table of items" in client.get(run_page).text
    assert default_storage.listdir("uploads") == ([], [])


def test_the_preview_follows_each_correction(open_page, staff, tmp_path):
    page = open_page(reverse("admin:import_upload"), staff)
    page.get_by_label("Files").set_input_files(save(tmp_path / "liste.csv", "Nr;Worte\n1;a, b\n"))
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("Say what the columns hold")
    expect(page.locator("#import")).not_to_contain_text("--column")
    page.wait_for_url("**/preview/?*")  # until its scripts have loaded
    page.get_by_label("Nr").select_option("id")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Worte").select_option("tags")
    expect(page.locator(".records li")).to_have_text(["a", "b"])


def test_ticking_skip_bad_rows_clears_the_complaint_about_them(open_page, staff, tmp_path):
    key = storing.store([SimpleUploadedFile("i.jsonl", BAD.encode())])
    page = open_page(f"{reverse('admin:import_preview')}?upload={key}", staff)
    expect(page.get_by_role("alert")).to_contain_text("Some rows are bad")
    page.get_by_label("Skip bad rows").check()
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(
    ("header", "is_told"), [("id,title,Worte", True), ("id,tags,Worte", False), ("id,title,genre", False)]
)
def test_the_preview_says_when_the_tags_may_be_in_a_column_that_is_not_read(
    signed_in, staff, header, is_told
):
    page = upload(signed_in(staff), "a.csv", f"{header}\n1,a,b\n")
    assert ("No column is read as tags" in page.text) == is_told


def test_a_collection_can_be_named_in_plain_words(signed_in, staff, collection):
    client = signed_in(staff)
    address = upload(client, "a.csv", "id,tags\n1,a\n").redirect_chain[-1][0]
    for _ in range(2):
        client.post(address, {"collection": "Film archive (1990s)", "start": "", "column-0-0": "id"})
    made = Run.objects.get().collection
    assert (made.name, made.title) == ("film-archive-1990s", "Film archive (1990s)")
    assert "Type “films” to add" in client.post(address, {"collection": "Films!", "start": ""}).text
    assert not collection.runs.exists()


def test_a_failed_import_keeps_its_upload_to_be_corrected(collection):
    key = storing.store([SimpleUploadedFile("i.jsonl", BAD.encode())])
    for skip, state, kept in [(False, "failed", [key]), (True, "done", [])]:
        run = queueing.create(collection, IMPORT, spec={"upload": key, "options": {"skip_bad_rows": skip}})
        execute(run.pk)
        run.refresh_from_db()
        assert (run.state, default_storage.listdir("uploads")[0]) == (state, kept)


def test_a_refused_upload_is_not_kept(signed_in, staff):
    assert "is damaged" in upload(signed_in(staff), "a.zip", "not a zip").text
    assert default_storage.listdir("uploads") == ([], [])


def test_the_preview_opens_only_uploads(signed_in, staff):
    default_storage.save("models/a.csv", SimpleUploadedFile("a.csv", b"id\n1\n"))
    assert signed_in(staff).get(reverse("admin:import_preview"), {"upload": "../models"}).status_code == 404


def test_an_abandoned_upload_goes_after_a_day(monkeypatch):
    key = storing.store([SimpleUploadedFile("a.csv", b"id\n1\n")])
    storing.delete_stale()
    assert default_storage.listdir("uploads") == ([key], [])
    tomorrow = time.time() + storing.SECONDS_KEPT + 5
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    another_sites = f"1-{'0' * 32}"
    default_storage.save(f"uploads/{another_sites}/a.csv", SimpleUploadedFile("a.csv", b"id\n1\n"))
    storing.delete_stale()
    assert default_storage.listdir("uploads") == ([another_sites], [])
