import os
import socket
import threading
import uuid
from typing import Any

from core.commands import stop_requests
from core.errors import Refusal
from runs.models import Listener
from runs.sweep import requeue_dead
from tagsite.first_start import create_first_admin
from tagsite.management.commands import web
from tagsite.supervisor import Child, supervise


class Command(web.Command):
    help = "Runs the web server, a Celery worker and the scheduler, until Ctrl-C."

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        _check_free(host, port)
        os.environ.setdefault("TAGSITE_HOSTS", host)
        worker_name = f"serve-{uuid.uuid4().hex[:8]}@{socket.gethostname()}"
        if welcome := create_first_admin():
            self.say(welcome)
        with stop_requests() as stop:
            children = [
                # The worker goes first, and is not waited for: its run will simply start again.
                Child("worker", f"--name={worker_name}"),
                Child("scheduler"),
                Child("web", f"--host={host}", f"--port={port}", f"--workers={workers}", graceful=True),
            ]
            threading.Thread(target=self._announce, args=[host, port, stop], daemon=True).start()
            supervise(children, stop)
            Listener.objects.filter(worker=worker_name).delete()
            requeue_dead(blame=False)

    def _announce(self, host: str, port: int, stop: threading.Event) -> None:
        while not stop.wait(0.1):
            try:
                socket.create_connection((host, port)).close()
            except OSError:
                continue
            return self.say(f"tagsite is at http://{web.address(host, port)}/ (Ctrl-C stops it)")


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise Refusal(f"Cannot listen on {web.address(host, port)}: {reason}. Try another --port.") from error
