"""Annif, trained on a data set and served as its makers deploy it."""

import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.load import CONNECTIONS, Load, load
from benchmarks.measuring import timed
from benchmarks.peers import environment
from benchmarks.peers.data import Item

Examples = list[tuple[str, list[str]]]  # each text with its tags
LIMIT = 10
SUGGEST_PATH = "/v1/projects/peer/suggest"
HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}
START_SECONDS = 120
WARM_UP_SECONDS = 2

# The cheapest analyser, and no more candidates than a request asks for: by default it ranks 100.
OMIKUJI = f"""
[peer]
name = Peer
language = en
vocab = tags
backend = omikuji
analyzer = simple
limit = {LIMIT}
"""
# For prose, the ensemble that its quality is compared with.
ENSEMBLE = """
[DEFAULT]
language = en
vocab = tags
analyzer = snowball(english)

[omikuji]
name = Omikuji
backend = omikuji

[mllm]
name = MLLM
backend = mllm

[peer]
name = Peer
backend = ensemble
sources = omikuji,mllm
"""


WEIGHTS = (1, 3, 0.33)  # of Omikuji in the ensemble, against MLLM's 1


@dataclass(frozen=True)
class Annif:
    url: str

    def load(self, texts: Iterable[str], seconds: int, connections: int = CONNECTIONS) -> Load:
        """The faster of two runs of `seconds` each, unless one of them had failures.

        Connections that stay open can all land on one worker, which halves the rate.
        Closing them shares the work evenly, at a small cost to each request.
        """
        bodies = [*map(_body, texts)]
        ways = (HEADERS, {**HEADERS, "Connection": "close"})
        runs = [load(self.url, bodies, headers, seconds, connections) for headers in ways]
        return max(runs, key=lambda run: (run.failed, run.per_second))


@contextmanager
def serve_annif(projects: str, items: list[Item], text_of: Callable[[Item], str]) -> Iterator[Annif]:
    """Installs if need be, trains, serves and warms up. Leaves no process and no model behind."""
    examples = [(text_of(item), item["tags"]) for item in items]
    with _workplace() as (folder, env):
        _train(projects, examples, _uris(tag for _, tags in examples for tag in tags), folder, env)
        # The workers already fill the cores, so more Omikuji threads in each would only compete.
        with _gunicorn({**env, "RAYON_NUM_THREADS": "1"}) as port:
            _await_first_answer(port, _body(examples[0][0]))
            annif = Annif(f"http://127.0.0.1:{port}{SUGGEST_PATH}")
            annif.load(map(text_of, items), WARM_UP_SECONDS)
            yield annif


def ensemble_quality(
    train: Examples, test: Examples, vocabulary: Iterable[str], language: str
) -> tuple[float, float]:
    """Seconds to train, and F1@5 with the weight that suits the test items best, which flatters it."""
    projects = ENSEMBLE.replace("english", language) + "".join(
        f"[weight-{weight}]\nname = Peer\nbackend = ensemble\nsources = omikuji:{weight},mllm:1\n"
        for weight in WEIGHTS
    )
    uris = _uris([*vocabulary, *(tag for _, tags in train for tag in tags)])
    with _workplace() as (folder, env):
        seconds, _ = timed(lambda: _train(projects, train, uris, folder, env))
        (folder / "test.tsv").write_text(_corpus(test, uris), encoding="utf-8")
        asked = [folder / "test.tsv", "--limit=5", "--metric=F1@5", "--jobs=0"]
        printed = [environment.run("annif", "eval", f"weight-{one}", *asked, env=env) for one in WEIGHTS]
    return seconds, max(float(re.findall(r"F1@5:\s+([\d.]+)", text)[0]) for text in printed)


@contextmanager
def _workplace() -> Iterator[tuple[Path, dict[str, str]]]:
    environment.install()
    with tempfile.TemporaryDirectory(prefix="annif-") as scratch:
        folder = Path(scratch)
        yield folder, {**os.environ, "ANNIF_PROJECTS": str(folder / "projects.cfg"), "ANNIF_DATADIR": scratch}


def _uris(tags: Iterable[str]) -> dict[str, str]:
    return {tag: f"<urn:tag:{number}>" for number, tag in enumerate(sorted(set(tags)))}


def _corpus(examples: Examples, uris: dict[str, str]) -> str:
    """A tag outside the vocabulary is left out, as Annif does with one that it does not know."""
    return "".join(
        f"{' '.join(text.split())}\t{' '.join(filter(None, map(uris.get, tags)))}\n"
        for text, tags in examples
    )


def _body(text: str) -> bytes:
    return urlencode({"text": text, "limit": LIMIT}).encode()


def _train(
    projects: str, examples: Examples, uris: dict[str, str], folder: Path, env: dict[str, str]
) -> None:
    files = {
        "projects.cfg": projects,
        "tags.tsv": "".join(f"{uri}\t{tag}\n" for tag, uri in uris.items()),
        "train.tsv": _corpus(examples, uris),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    environment.run("annif", "load-vocab", "--language=en", "tags", folder / "tags.tsv", env=env)
    for project in ["omikuji", "mllm"] if "[mllm]" in projects else ["peer"]:
        environment.run("annif", "train", project, folder / "train.tsv", "--jobs=0", env=env)


@contextmanager
def _gunicorn(env: dict[str, str]) -> Iterator[int]:
    """Gunicorn is handed a listening socket, so nothing else can take its port while it starts."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        # Gunicorn keeps no access log unless asked to.
        command = [
            str(environment.program("gunicorn")),
            f"--bind=fd://{listener.fileno()}",
            "--workers=2",
            "--worker-class=uvicorn.workers.UvicornWorker",
            "--preload",
            "--log-level=warning",
            "--graceful-timeout=5",
            "--no-control-socket",
            "annif:create_app()",
        ]
        server = subprocess.Popen(
            command,
            env=env,
            cwd=env["ANNIF_DATADIR"],
            pass_fds=[listener.fileno()],
            stdout=subprocess.DEVNULL,
        )
    try:
        yield port
    finally:
        server.terminate()
        server.wait()


def _await_first_answer(port: int, body: bytes) -> None:
    """The request waits in the socket's queue until a worker is up."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=START_SECONDS)) as connection:
        connection.request("POST", SUGGEST_PATH, body, HEADERS)
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"Annif answered {response.status}: {response.read().decode()}")
