import weakref

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from core import storage
from core.memory import MemoryCache
from core.progress import Progress
from recommender.learning.encoders.hub import ENGLISH, MULTILINGUAL, EncoderUnavailable
from recommender.models import ModelSettings, Space
from recommender.vectors import encoding, index, store, texts
from runs.execution import execute
from runs.foreground import run_here
from runs.models import Run
from tests.encoders import write_tiny_encoder


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tiny_encoder):
    monkeypatch.setattr(encoding, "SLICE", 25)
    monkeypatch.setattr(encoding, "FEW", 5)
    monkeypatch.setattr(index, "IDS_A_SHARD", 16)


def encode(collection):
    return run_here(encoding.encoding_run(collection))


def found(collection, text, count=1):
    space = store.current_space(collection, "text")
    nearest = index.nearest(space, texts.text_encoder(space.encoder).encode([text])[0], count)
    return [collection.items.get(pk=pk).external_id for pk in nearest]


def test_slices_go_to_the_gpu_queue_and_a_command_does_them_itself(films, capsys):
    call_command("encode", "films")
    assert capsys.readouterr().out == "60 items can be found by meaning; 60 encoded now.\n"
    slices = Run.objects.filter(kind="encode-slice").order_by("pk")
    assert [(run.queue, run.result["encoded"]) for run in slices] == [("gpu", 25), ("gpu", 25), ("gpu", 10)]
    assert {name.split("-")[0] for name in found(films, "gangster movie", 20)} == {"crime"}


def test_what_was_encoded_before_a_restart_is_not_encoded_again(films):
    run = encoding.encoding_run(films)
    execute(run.pk)
    execute(run.children.earliest("pk").pk)
    encoding.queueing.cancel(run)
    assert encode(films).result == {"searchable": 60, "encoded": 35}
    assert encode(films).result == {"searchable": 60, "encoded": 0}


def test_an_edit_encodes_that_item_alone_and_rewrites_one_shard(films):
    encode(films)
    before = set(Space.objects.get().shards)
    films.items.filter(external_id="toon-3").update(title="puppy")
    assert encode(films).result["encoded"] == 1
    assert len(set(Space.objects.get().shards) - before) == 1
    assert found(films, "dog") == ["toon-3"]
    encode(films)
    space = Space.objects.get()
    assert storage.files_in(index.folder_of(space)) == sorted(space.shards.values())


def test_a_lost_shard_is_written_again(films):
    encode(films)
    default_storage.delete(lost := next(iter(Space.objects.get().shards.values())))
    assert encode(films).result["encoded"] == 0
    assert default_storage.exists(lost)


def test_any_text_is_kept_by_its_content(films):
    space = texts.text_space(films, Progress())
    wanted = ["dog", "", "cat", "dog"]
    vectors = texts.text_vectors(space, wanted, Progress())
    np.testing.assert_allclose(vectors, texts.text_encoder(space.encoder).encode(wanted), atol=1e-3)
    assert store.encode_missing(space, ["cat", "space"], Progress()) == 1


def test_an_admin_can_name_another_encoder_and_go_back_at_no_cost(films, tmp_path):
    encode(films)
    chosen = ModelSettings.objects.create(
        collection=films, text_encoder=write_tiny_encoder(tmp_path, "b", 32)
    )
    assert encode(films).result["encoded"] == 60
    assert store.current_space(films, "text").width == 32
    chosen.delete()
    assert encode(films).result["encoded"] == 0
    assert store.current_space(films, "text").width == 64


@pytest.mark.parametrize(("title", "name"), [("The history of bread", ENGLISH), ("面包的历史", MULTILINGUAL)])
def test_an_encoder_that_cannot_be_had_is_named(collection, add_item, settings, monkeypatch, title, name):
    def unavailable(name, progress):
        raise EncoderUnavailable(name, "no network")

    add_item(1, title=title)
    settings.TEXT_ENCODER = ""
    monkeypatch.setattr(texts, "converted", unavailable)
    with pytest.raises(CommandError, match=f"for lack of the text encoder {name}"):
        call_command("encode", "films")
    assert "HF_HOME" in Run.objects.get().log


def test_a_collection_with_no_text_needs_no_encoder(collection, add_item, settings):
    add_item(1, ["paris"])
    settings.TEXT_ENCODER = "/nowhere"
    with pytest.raises(CommandError, match="no item has a title"):
        call_command("encode", "films")


def test_the_choice_of_encoder_survives_an_export(films, tmp_path):
    ModelSettings.objects.create(collection=films, text_encoder="intfloat/e5-small-v2")
    call_command("export_data", "films", tmp_path / "export")
    call_command("import_data", "copy", tmp_path / "export")
    assert ModelSettings.objects.get(collection__name="copy").text_encoder == "intfloat/e5-small-v2"


def test_a_vocabulary_with_no_items_yet_gets_an_encoder(collection):
    assert texts.text_space(collection, Progress()) is None
    collection.tags.create(name="dog")
    assert texts.text_space(collection, Progress()).encoder == "tiny"


def test_the_index_goes_with_its_collection(films, django_capture_on_commit_callbacks):
    encode(films)
    folder = index.folder_of(Space.objects.get())
    assert storage.files_in(folder)
    with django_capture_on_commit_callbacks(execute=True):
        films.delete()
    assert storage.files_in(folder) == []


def test_a_replaced_shard_is_let_go_and_the_others_stay_mapped(films):
    encode(films)
    before = [weakref.ref(shard) for shard in index._shards(Space.objects.get()).values()]
    films.items.filter(external_id="toon-3").update(title="puppy")
    encode(films)
    assert found(films, "dog") == ["toon-3"]
    assert sum(shard() is None for shard in before) == 1 < len(before)


def test_an_encoder_makes_room_when_two_do_not_fit(films, tmp_path, monkeypatch):
    first = texts.text_space(films, Progress()).encoder
    ModelSettings.objects.create(collection=films, text_encoder=write_tiny_encoder(tmp_path, "b", 32))
    second = texts.text_space(films, Progress()).encoder
    megabytes = 1.2 * texts.text_encoder(first).nbytes / 2**20
    monkeypatch.setattr(texts, "_encoders", MemoryCache(megabytes, texts._encoders._bytes_of))
    held = weakref.ref(texts.text_encoder(first))
    assert texts.text_encoder(first) is held()
    texts.text_encoder(second)
    assert held() is None
