import os
from io import StringIO

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from catalog.tagging import add_tag
from recommender.models import ModelSettings
from recommender.schedule import delete_stray_files, retrain_due
from runs.foreground import run_here
from runs.models import Run
from runs.ownership import site_mark


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out)
    return out.getvalue()


def test_each_model_takes_the_parameters_that_it_has(films):
    assert "linear: version 1 is live" in command("train", "films", "popular", "linear", "--set", "ridge=7")
    assert films.versions.get(model="linear").params["ridge"] == 7


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["flims", "linear"], "no collection called “flims”. Collections: films"),
        (["films", "liner"], "no model called “liner”"),
        (["films", "linear", "--set", "rigde=1"], "linear has no parameter “rigde”"),
        (["films", "linear", "--set", "ridge=-1"], "ridge: Input should be greater"),
        (["films", "linear", "--set", "ridge"], "is not KEY=VALUE"),
        (["films", "linear"], "no items to learn from"),
    ],
)
def test_mistakes_get_one_clear_message(collection, arguments, words):
    with pytest.raises(CommandError, match=words):
        command("train", *arguments)


def test_too_little_data_says_what_is_missing(add_item):
    add_item(1, ["alone"])
    with pytest.raises(CommandError, match="at least two different user-tags"):
        command("train", "films", "linear")
    add_item(2, ["alone", "together"])
    with pytest.raises(CommandError, match="autotags"):
        command("train", "films", "bayes")
    assert "version 1 is live" in command("train", "films", "hybrid")


def test_half_an_import_is_not_trained_on(films):
    type(films).objects.update(import_unfinished=True)
    with pytest.raises(CommandError, match="import did not finish"):
        command("train", "films", "linear")


def test_scheduled_retraining_keeps_the_parameters_and_skips_unchanged_data(films, train):
    train(ridge=9)
    ModelSettings.objects.create(collection=films, retrain_every_hours=1)
    retrain_due()
    assert run_here(Run.objects.active().get()).result == {"skipped": True}
    retrain_due()
    assert not Run.objects.active().exists()

    add_tag(films.items.with_id("crime-0"), "mafia", "someone")
    ModelSettings.objects.update(retrained=None)
    retrain_due()
    assert run_here(Run.objects.active().get()).result == {"version": 2}
    assert films.versions.get(is_live=True).params["ridge"] == 9


def test_only_stray_files_are_cleared_away(films, train):
    ended = train().pk
    active = Run.objects.create(collection=films, kind="train").pk
    mark = site_mark()
    others = ["models/notes.txt", f"models/linear-{'0' * 12}-{'0' * 32}.safetensors", f"runs/{ended}/data"]
    kept = [films.versions.get().file, *others, f"models/als-{mark}-new", f"runs/{mark}-{active}/data"]
    stray = [f"models/als-{mark}-abandoned", f"runs/{mark}-{ended}/data"]
    assert f"-{mark}-" in kept[0]
    for name in kept[1:] + stray:
        default_storage.save(name, ContentFile(b"x"))
    for name in (kept[0], *others, stray[0]):
        os.utime(default_storage.path(name), (0, 0))
    delete_stray_files()
    assert [name for name in kept + stray if default_storage.exists(name)] == kept
