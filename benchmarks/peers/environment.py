"""The peers' own Python environment, since their pins clash with tagsite's."""

import os
import subprocess
import sys
import venv
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
PROJECT = Path(__file__).resolve().parents[2]


def folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TAGSITE_PEERS") or cache / "tagsite" / "peers").resolve()


def program(name: str) -> Path:
    return folder() / "bin" / name


def install() -> None:
    """Does nothing once an install of the same requirements has finished."""
    receipt, wanted = folder() / "installed.txt", REQUIREMENTS.read_text()
    if receipt.exists() and receipt.read_text() == wanted:
        return
    print(f"Installing Annif and Omikuji into {folder()}", file=sys.stderr)
    venv.create(folder(), with_pip=True, symlinks=True)
    run("python", "-m", "pip", "install", "--requirement", REQUIREMENTS)
    run("python", "-m", "benchmarks.peers.punkt_script")
    receipt.write_text(wanted)


def run(name: str, *arguments: str | Path, env: dict[str, str] | None = None) -> str:
    """The standard output of one of the environment's programs. Its chatter shows only if it fails."""
    command = [program(name), *arguments]
    done = subprocess.run(command, cwd=PROJECT, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"`{' '.join(map(str, command))}` failed:\n{done.stderr[-2000:]}")
    return done.stdout
