"""Real Postgres and Redis servers, on free loopback ports, in folders that are thrown away."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """Returns what `condition` does, once that is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def silent_server():
    """Yields a port that accepts connections and never answers."""
    with socket.create_server(("127.0.0.1", 0), backlog=500) as listener:
        yield listener.getsockname()[1]


class Service:
    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="tagsite-service-"))
        self.create()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def create(self):
        pass


class Postgres(Service):
    # Debian keeps the server's programs off the path.
    PATH = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
    installed = bool(shutil.which("initdb", path=PATH))
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def create(self):
        if self.owner:
            shutil.chown(self.folder, self.owner)
        self.call("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync", "data")

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self.call("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options={options}")

    def stop(self):
        self.call("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")

    def new_database(self):
        name = f"db_{uuid.uuid4().hex}"
        self.call("createdb", "--host=127.0.0.1", f"--port={self.port}", "--username=postgres", name)
        return f"postgres://postgres@127.0.0.1:{self.port}/{name}"

    def call(self, program, *arguments):
        command = [shutil.which(program, path=self.PATH), *arguments]
        subprocess.run(command, cwd=self.folder, user=self.owner, check=True, stdout=subprocess.DEVNULL)


class Redis(Service):
    installed = bool(shutil.which("redis-server"))

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_open(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()
