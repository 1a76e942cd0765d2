"""What a report or a tuning was made from."""

from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import recommender
from recommender.experiments.document import Record
from recommender.families import Snapshot
from recommender.training import full_params
from runs.models import Run

LIBRARIES = ["implicit", "numpy", "scikit-learn", "scipy", "sentence-transformers", "torch"]


def code_version() -> str:
    """The release, and a digest of the source, which also tells apart the states between releases."""
    digest = sha256()
    for path in sorted(Path(recommender.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{version('tagsite')}+{digest.hexdigest()[:12]}"


def record_of(run: Run, snapshot: Snapshot) -> Record:
    params = {model: full_params(model, given) for model, given in run.spec["params"].items()}
    return Record(
        data_fingerprint=snapshot.fingerprint(),
        data=snapshot.summary(),
        seed=run.spec["options"]["seed"],
        options=run.spec["options"],
        params={model: its.model_dump(mode="json") for model, its in params.items()},
        code_version=code_version(),
        libraries={name: version(name) for name in LIBRARIES},
    )
