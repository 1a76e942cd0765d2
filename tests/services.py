"""Real servers, on free loopback ports, in folders that are thrown away."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

WITH_SBIN = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])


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


def self_signed(folder):
    """A certificate for `localhost`, and its key."""
    files = folder / "certificate.pem", folder / "key.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([*request.split(), "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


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


class Program(Service):
    """A server that stays in the foreground."""

    owner = None

    def start(self):
        self.process = subprocess.Popen(
            self.command(), cwd=self.folder, user=self.owner, stdout=subprocess.DEVNULL
        )
        wait_for(lambda: is_open(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None

    def stop(self):
        self.process.kill()
        self.process.wait()


class Redis(Program):
    installed = bool(shutil.which("redis-server"))

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]


class TLSRedis(Redis):
    def command(self):
        certificate, key = self_signed(self.folder)
        tls = ["--tls-port", str(self.port), "--tls-cert-file", certificate, "--tls-key-file", key]
        return [*super().command(), "--port", "0", *tls, "--tls-auth-clients", "no"]


class PgBouncer(Program):
    """In transaction mode. It resets a connection after each transaction, so that nothing lasts by luck."""

    program = shutil.which("pgbouncer", path=WITH_SBIN)
    owner = Postgres.owner

    def __init__(self, postgres):
        self.postgres = postgres

    def command(self):
        self.folder.chmod(0o755)
        (self.folder / "pgbouncer.ini").write_text(f"""
[databases]
* = host=127.0.0.1 port={self.postgres.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {self.port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
""")
        return [self.program, "--quiet", "pgbouncer.ini"]

    def new_database(self):
        return self.postgres.new_database().replace(f":{self.postgres.port}/", f":{self.port}/")


class Nginx(Program):
    """Serves a `server` block that is written for port 443 and a certificate in /etc/tagsite."""

    program = shutil.which("nginx", path=WITH_SBIN)

    def __init__(self, server):
        self.server = server

    def command(self):
        self.certificate, _ = self_signed(self.folder)
        server = self.server.replace("listen 443", f"listen 127.0.0.1:{self.port}")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        own_files = "access_log off;" + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {}"
            f"http {{ {own_files} {server.replace('/etc/tagsite', str(self.folder))} }}"
        )
        return [self.program, "-p", self.folder, "-e", "stderr", "-c", "nginx.conf"]
