from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from core.errors import NotReady
from recommender.suggestions.engine import suggesters
from recommender.versions import files


def damage(version):
    path = Path(default_storage.path(version.file))
    path.write_bytes(path.read_bytes()[:-1] + b"!")


def serving(collection):
    collection.refresh_from_db()
    return str(suggesters.get(collection).version)


def restore(client, version):
    return client.post(reverse("admin:restore_version", args=[version.pk]), follow=True).text


def test_a_new_version_goes_live_and_an_old_one_is_restored_in_one_click(films, train, signed_in, staff):
    first = train().version
    assert serving(films) == "linear v1"
    train(ridge=50)
    assert serving(films) == "linear v2"
    assert "v1 is live again" in restore(signed_in(staff), first)
    assert serving(films) == "linear v1"
    assert train().version.number == 3


def test_a_damaged_file_leaves_the_older_version_serving(films, train):
    train(ridge=11)
    damage(train(ridge=12).version)
    assert serving(films) == "linear v1"


def test_a_damaged_version_is_not_restored(films, train, signed_in, staff):
    first = train(ridge=13).version
    train(ridge=14)
    damage(first)
    assert "The file of linear v1 is damaged" in restore(signed_in(staff), first)
    assert serving(films) == "linear v2"


def test_with_nothing_readable_the_message_says_so(films, train):
    default_storage.delete(train(ridge=15).version.file)
    with pytest.raises(NotReady, match="cannot be read"):
        serving(films)


def test_a_file_from_a_newer_release_is_not_guessed_at(train, monkeypatch):
    version = train().version
    monkeypatch.setattr(files, "FORMAT", 0)
    with pytest.raises(NotReady, match="newer tagsite"):
        files.read(version)


def test_old_versions_are_pruned_with_their_files(films, train, settings, django_capture_on_commit_callbacks):
    settings.VERSIONS_KEPT = 2
    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(4):
            train("popular")
    assert [version.number for version in films.versions.all()] == [4, 3]
    assert len(default_storage.listdir(files.FOLDER)[1]) == 2
