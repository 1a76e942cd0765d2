"""A whole site as real processes, driven from outside as its users would."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.services import free_port, is_open, wait_for

PROGRAM = Path(sys.executable).with_name("tagsite")
PAUSABLE = {
    "DJANGO_SETTINGS_MODULE": "tests.deployment.pausing",
    "PYTHONPATH": str(Path(__file__).parents[1]),
}


def submit(session, address, form, **more):
    session.get(address)
    form = {**form, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    return session.post(address, form, headers={"Origin": "/".join(address.split("/")[:3])}, **more)


class Site:
    def __init__(self, folder, program=PROGRAM, **variables):
        self.folder, self.program, self.port = Path(folder), program, free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        ours = ("DATABASE_URL", "REDIS_URL", "DJANGO_", "TAGSITE_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"TAGSITE_HOME": str(self.folder / "home"), "TAGSITE_TEXT_ENCODER": "none", **variables}
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "log"
        self.processes = []
        self.token = None
        self.certificate = True  # or the file of a proxy's own

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
        if self.log.exists():
            print(self.log.read_text()[-5000:])

    def attempt(self, *arguments):
        command = [self.program, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)

    def run(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, code):
        """What a Python expression comes to in `tagsite shell`."""
        return json.loads(
            self.run(
                "shell",
                "-v0",
                "-c",
                f"import json; from django.conf import settings; print(json.dumps({code}))",
            )
        )

    def start(self, *arguments, **variables):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [self.program, *map(str, arguments)],
                env=self.env | variables,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, command="serve", *arguments, **variables):
        process = self.start(command, *arguments, f"--port={self.port}", **variables)
        wait_for(lambda: is_open(self.port) or process.poll() is not None)
        assert process.poll() is None, self.log.read_text()
        self.token = self.token or self.run("create_token", "tests", "--scope=train").strip()
        return process

    @staticmethod
    def kill(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    @contextmanager
    def paused(self):
        """Meanwhile no run gets past half way. The site needs the `PAUSABLE` variables."""
        flag = self.folder / "home/pause"
        flag.touch()
        try:
            yield
        finally:
            flag.unlink()

    def call(self, path, body=None):
        """A GET, or with a body a POST, under /api/v1/collections/."""
        return requests.request(
            "GET" if body is None else "POST",
            f"{self.url}/api/v1/collections/{path}",
            json=body,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=120,
            verify=self.certificate,
        )

    def session(self):
        session = requests.Session()
        session.verify, session.trust_env = self.certificate, False
        return session

    def signed_in(self):
        """A browser's session, as the first admin."""
        password = re.search(r"with the password (\S+)", self.log.read_text())[1]
        session = self.session()
        submit(session, f"{self.url}/accounts/login/", {"username": "admin", "password": password})
        assert "sessionid" in session.cookies
        return session

    def upload(
        self,
        admin,
        collection,
        files,
    ):
        """Imports through the admin's pages. Returns the ended run."""
        parts = [("files", file) for file in files]
        preview = submit(admin, f"{self.url}/admin/runs/run/import/", {}, files=parts)
        as_found = dict(re.findall(r'name="(column-[\d-]+)".*?value="(\w*)" selected', preview.text, re.S))
        page = submit(admin, preview.url, {**as_found, "collection": collection, "start": ""})
        (run,) = re.findall(r"/run/(\d+)/", page.url)
        return self.ended(f"{collection}/runs/{run}/")

    def train(self, collection, model, **params):
        """Starts a run, and returns its path."""
        reply = self.call(f"{collection}/runs/", {"model": model, "params": params})
        assert reply.status_code == 202, reply.text
        return f"{collection}/runs/{reply.json()['id']}/"

    def ended(self, run):
        return wait_for(lambda: (state := self.call(run).json()).get("finished") and state)
