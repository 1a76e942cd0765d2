import re
import time
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from catalog.models import Collection
from catalog.tagging import remove_tag
from runs import queueing
from runs.execution import execute
from runs.jobs import IMPORT
from runs.models import Run
from tests.importing import everything, load, save, stored
from transfer.uploads import preview, storing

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
    assert f'value="{collection.pk}" selected' in page.text
    client.post(address, {"existing": collection.pk, "start": ""})
    assert not Run.objects.exists()

    form = {"existing": collection.pk, "column-0-0": "id", "column-0-1": "tags"}
    assert "<li>&lt;b&gt;a&lt;/b&gt;</li>" in client.post(address, form).text
    misnamed = client.post(address, form | {"existing": "", "collection": "???", "start": ""}).text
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
    client.post(address, {"collection": "Film archive (1990s)", "start": ""})
    made = Run.objects.get().collection
    assert (made.name, made.title) == ("film-archive-1990s", "Film archive (1990s)")
    for name in ("Films!", "films"):
        assert "“films” exists" in client.post(address, {"collection": name, "start": ""}).text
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


FIRST = "id,title,tags,year\n1,Pier,sea,1999\n2,Hill,grass;gone,\n3,Mill,,\n4,Road,,\n"
SECOND = "id,title,tags,year\n1,Mountain,snow,1999\n2,Hill,Grass;gone,\n3,Mill,river,\n5,New,,\n"


@pytest.fixture
def filled(tmp_path, collection):
    load(save(tmp_path / "first.csv", FIRST))
    remove_tag(collection.items.with_id("2"), collection.tags.named("gone"))
    return everything()


def test_a_dry_run_says_what_the_import_then_does(tmp_path, filled, capsys):
    path = save(tmp_path / "second.csv", SECOND)
    call_command("import_data", "films", path, "--dry-run")
    call_command("import_data", "new", path, "--dry-run")
    assert capsys.readouterr().out.splitlines() == [
        "items: 1 new, 2 changed, 1 untouched, 1 not in the files",
        "  1: title “Pier” becomes “Mountain”; gains “snow”",
        "  3: gains “river”",
        "items: 4 new, 0 changed, 0 untouched",
    ]
    assert (everything(), Collection.objects.count(), Run.objects.count()) == (filled, 1, 0)
    call_command("import_data", "films", path)
    assert "items: 1 added, 2 changed, 1 unchanged" in capsys.readouterr().out


def test_a_second_file_of_one_name_goes_into_a_collection_of_its_own(signed_in, staff, collection, filled):
    client = signed_in(staff)
    page = upload(client, "films.csv", SECOND)
    assert 'value="films-2"' in page.text and "<dt>New items</dt><dd>4</dd>" in page.text
    chosen = client.post(page.redirect_chain[-1][0], {"existing": collection.pk}).text
    assert "<dt>Changed</dt><dd>2</dd>" in chosen and "title “Pier” becomes “Mountain”" in chosen
    assert everything() == filled


def test_an_unrelated_sheet_starts_out_left_out(open_page, staff):
    book = Path(__file__).parent / "ordinary-files" / "two-unrelated-sheets.xlsx"
    key = storing.store([SimpleUploadedFile("b.xlsx", book.read_bytes())])
    page = open_page(f"{reverse('admin:import_preview')}?upload={key}", staff)
    page.get_by_label("Leave out b.xlsx, sheet Donors").uncheck()
    expect(page.get_by_role("alert")).to_contain_text("different titles")
    page.get_by_label("Leave out b.xlsx, sheet Donors").check()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Import").click()
    page.wait_for_url("**/runs/**")
    assert Run.objects.get().spec["options"]["left_out"] == ["b.xlsx, sheet Donors"]


def test_the_preview_finds_what_is_suspicious_far_down(signed_in, staff):
    rows = "".join(f"{n},a;b,x\n" for n in range(3000))
    page = upload(signed_in(staff), "a.csv", f'id,tags,shelf\n{rows}y,"c, d",\nz,{"long " * 20},\n').text
    assert (
        "“c, d” (line 3,002)" in page and "more than 60 characters: 1" in page and "not read: “shelf”" in page
    )


def test_a_large_upload_has_a_dry_run_and_going_back_keeps_the_corrections(signed_in, staff, monkeypatch):
    monkeypatch.setattr(preview, "RECORDS_CHECKED", 1)
    monkeypatch.setattr(preview, "LEAST_A_FILE", 1)
    client = signed_in(staff)
    address = upload(client, "a.csv", "Nr,Worte\n1,a b\n2,c\n").redirect_chain[-1][0]
    form = {"collection": "films", "column-0-0": "id", "column-0-1": "tags", "separator-0": "space"}
    assert 'value="Dry run"' in client.post(address, form).text
    run_page = client.post(address, form | {"dry_run": ""}).url
    execute(Run.objects.get().pk)
    report = client.get(run_page).text
    assert "<dt>New items</dt><dd>2</dd>" in report and everything() == {}
    back = client.get(re.search('href="([^"]+)">Go back to the preview', report)[1]).text
    assert '<option value="space" selected>' in back and "<li>a</li><li>b</li>" in back


def test_the_preview_asks_what_only_the_user_knows(signed_in, staff):
    client = signed_in(staff)
    page = upload(client, "s.csv", "item,title,rank,suggestion,score\n1,Pier,1,sea,0.6\n")
    assert "These suggestions are to become tags" in page.text and "--accept" not in page.text
    client.post(page.redirect_chain[-1][0], {"collection": "films", "start": ""})
    assert not Run.objects.exists()
    page = upload(client, "t.csv", "item,tag\n1,é\n")
    assert "Ã©" in client.post(page.redirect_chain[-1][0], {"encoding-0": "cp1252"}).text
    assert "is not utf-16" in client.post(page.redirect_chain[-1][0], {"encoding-0": "utf-16"}).text
