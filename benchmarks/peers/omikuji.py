"""Omikuji by itself, without Annif around it."""

import json
from pathlib import Path
from typing import Any

from benchmarks.peers import environment


def time_omikuji(dataset: Path) -> dict[str, Any]:
    """Installs if need be, and returns what `omikuji_script` prints."""
    environment.install()
    return json.loads(environment.run("python", "-m", "benchmarks.peers.omikuji_script", dataset.resolve()))
