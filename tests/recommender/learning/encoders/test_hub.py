import huggingface_hub.constants
import pytest

from recommender.learning.encoders.hub import ENGLISH, REVISIONS, EncoderUnavailable, locate


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """An empty cache and no network. Lists what the hub was asked for."""
    calls = []

    def unreachable(repository, **options):
        calls.append((repository, options["revision"]))
        raise ConnectionError("Name or service not known")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "model_info", unreachable)
    return calls


def put_in_cache(cache, *files):
    folder = cache / f"models--{ENGLISH.replace('/', '--')}" / "snapshots" / REVISIONS[ENGLISH]
    folder.mkdir(parents=True)
    for name in files:
        (folder / name).touch()
    return folder


@pytest.mark.parametrize("name", [ENGLISH, "all-MiniLM-L6-v2"])
def test_a_cached_encoder_needs_no_network(asked, tmp_path, name):
    folder = put_in_cache(tmp_path, "config.json", "modules.json", "model.safetensors")
    assert locate(name).path == folder
    assert asked == []


@pytest.mark.parametrize("files", [[], ["config.json", "modules.json"], ["config.json", "model.safetensors"]])
def test_without_all_of_it_the_hub_is_asked_once_for_the_pinned_revision(asked, tmp_path, files):
    put_in_cache(tmp_path, *files)
    with pytest.raises(EncoderUnavailable, match=r"service not known.*HF_HOME.*folder"):
        locate(ENGLISH)
    assert asked == [(ENGLISH, REVISIONS[ENGLISH])]


def test_a_folder_is_known_by_its_weights(asked, tmp_path):
    (tmp_path / "model.safetensors").write_text("one")
    before = locate(str(tmp_path)).fingerprint()
    (tmp_path / "model.safetensors").write_text("two")
    assert locate(str(tmp_path)).fingerprint() != before
    with pytest.raises(EncoderUnavailable, match="no such folder"):
        locate(str(tmp_path / "gone"))
    assert asked == []
