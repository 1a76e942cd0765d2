"""Finds an encoder's files: in a folder, in the usual Hugging Face cache, or else on the hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path

from core.progress import Progress
from recommender.learning.model import NotEnoughData

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
# What a name stands for can change, and every stored vector would change with it.
REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
}
SETTINGS = ["*.json", "*.txt", "*.model"]
WEIGHTS = ["*.safetensors", "*pytorch_model.bin"]  # the first kind that a model has
PATIENCE_SECONDS = 10


class EncoderUnavailable(NotEnoughData):
    """The message says why, and how to supply it."""

    def __init__(self, name: str, error: Exception | str) -> None:
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        super().__init__(
            f"The encoder “{name}” could not be loaded: {reason}. Train once with a network, or copy the "
            "model into the Hugging Face cache (HF_HOME), or name a folder that holds it."
        )
        self.name = name

    def report(self, progress: Progress) -> None:
        """For work that goes on without it. A model version keeps the fact, and shows it."""
        progress.log(f"{self} Going on without it.")
        progress.fact("lacks", [f"the text encoder {self.name}"])


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, the network and each file format raise their own kinds
        raise EncoderUnavailable(name, error) from error


@dataclass(frozen=True)
class Source:
    path: Path
    revision: str = ""  # of a model from the hub

    def fingerprint(self) -> str:
        """Changes with the weights."""
        if self.revision:
            return self.revision
        digest = sha256()
        for path in sorted(path for pattern in SETTINGS + WEIGHTS for path in self.path.rglob(pattern)):
            with path.open("rb") as file:
                digest.update(file_digest(file, "sha256").digest())
        return digest.hexdigest()


def locate(name: str) -> Source:
    """`name` is a path, `owner/model` or `owner/model@revision`. What is cached needs no network."""
    repository, _, revision = name.partition("@")
    if "/" not in repository:
        repository = f"sentence-transformers/{repository}"
    revision = revision or REVISIONS.get(repository, "main")
    with blaming(name):
        if (path := Path(name).expanduser()).exists():
            return Source(path)
        if path.is_absolute():
            raise FileNotFoundError("there is no such folder")
        folder = _cached(repository, revision) or _download(repository, revision)
    return Source(folder, folder.name)


def _cached(repository: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(repository, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    # Another program may have taken the weights alone, without the list that says how to pool them.
    is_known = try_to_load_from_cache(repository, "modules.json", revision=revision) is not None
    return folder if is_known and any(any(folder.glob(kind)) for kind in WEIGHTS) else None


def _download(repository: str, revision: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, model_info, snapshot_download

    # One try, which fails at once with no network. Downloads try again for minutes.
    files = model_info(repository, revision=revision, timeout=PATIENCE_SECONDS).siblings or []
    weights = [kind for kind in WEIGHTS if any(Path(file.rfilename).match(kind) for file in files)]
    if not weights:
        raise FileNotFoundError("it has no weights for PyTorch")
    snapshot_download(repository, revision=revision, allow_patterns=SETTINGS)
    with suppress(errors.EntryNotFoundError):  # the cache then remembers that there is none
        hf_hub_download(repository, "modules.json", revision=revision)
    # Last, so that a download that is cut short is not taken for a whole one.
    return Path(snapshot_download(repository, revision=revision, allow_patterns=weights[0]))
