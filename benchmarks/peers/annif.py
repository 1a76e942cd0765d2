"""Annif, trained on a data set and served as its makers deploy it."""

import os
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
from benchmarks.peers import environment
from benchmarks.peers.data import Item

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
    environment.install()
    with tempfile.TemporaryDirectory(prefix="annif-") as scratch:
        folder = Path(scratch)
        env = {**os.environ, "ANNIF_PROJECTS": str(folder / "projects.cfg"), "ANNIF_DATADIR": scratch}
        _train(projects, examples, folder, env)
        # The workers already fill the cores, so more Omikuji threads in each would only compete.
        with _gunicorn({**env, "RAYON_NUM_THREADS": "1"}) as port:
            _await_first_answer(port, _body(examples[0][0]))
            annif = Annif(f"http://127.0.0.1:{port}{SUGGEST_PATH}")
            annif.load(map(text_of, items), WARM_UP_SECONDS)
            yield annif


def _body(text: str) -> bytes:
    return urlencode({"text": text, "limit": LIMIT}).encode()


def _train(projects: str, examples: list[tuple[str, list[str]]], folder: Path, env: dict[str, str]) -> None:
    tags = sorted({tag for _, its_tags in examples for tag in its_tags})
    uris = {tag: f"<urn:tag:{number}>" for number, tag in enumerate(tags)}
    files = {
        "projects.cfg": projects,
        "tags.tsv": "".join(f"{uri}\t{tag}\n" for tag, uri in uris.items()),
        "train.tsv": "".join(f"{text}\t{' '.join(map(uris.get, its))}\n" for text, its in examples),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    environment.run("annif", "load-vocab", "--language=en", "tags", folder / "tags.tsv", env=env)
    for project in ["omikuji", "mllm"] if projects == ENSEMBLE else ["peer"]:
        environment.run("annif", "train", project, folder / "train.tsv", env=env)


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
