"""Gunicorn with threads, so that a slow download holds nobody up, set up for many short requests."""

import select
import threading
import time
from multiprocessing.sharedctypes import RawArray
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

THREADS = 4
TURN_SECONDS = 0.01  # nobody waits for a request that has run longer
LINGER_MILLISECONDS = 5
DEFERRAL_SECONDS, MOST_DEFERRALS = 0.0002, 25


class Worker(ThreadWorker):
    turn, turn_ends = threading.Lock(), 0.0
    loads: Any  # each process's open connections, in memory that they share
    deferrals = 0

    def notify(self) -> None:
        """Gunicorn calls this each time round its loop."""
        self.loads[self.age % len(self.loads)] = self.nr_conns
        super().notify()

    def accept(self, listener: Any) -> None:
        """Lets a process with fewer connections get there first. Otherwise one often takes them all."""
        if self.nr_conns > min(self.loads) and self.deferrals < MOST_DEFERRALS:
            self.deferrals += 1
            time.sleep(DEFERRAL_SECONDS)
        else:
            self.deferrals = 0
            super().accept(listener)

    def handle(self, conn: Any) -> Any:
        """While threads are to spare, one stays with a busy client. Handing over costs a tenth of a call."""
        incoming = select.poll()
        incoming.register(conn.sock, select.POLLIN)
        while (kept_open := super().handle(conn)) is True and self.nr_conns <= THREADS:
            if not incoming.poll(LINGER_MILLISECONDS):
                break
        return kept_open

    def handle_request(self, req: Any, conn: Any) -> bool:
        """Short requests take turns. Side by side, they would fight for the GIL at every NumPy call."""
        has_turn = self.turn.acquire(timeout=max(0, self.turn_ends - time.monotonic()))
        if has_turn:
            self.turn_ends = time.monotonic() + TURN_SECONDS
        try:
            return super().handle_request(req, conn)
        finally:
            if has_turn:
                self.turn.release()


class Server(BaseApplication):
    def __init__(self, address: str, workers: int) -> None:
        Worker.loads = RawArray("i", workers)
        self.options = {
            "bind": address,
            "workers": workers,
            "worker_class": Worker,
            "threads": THREADS,
            "keepalive": 30,
            "graceful_timeout": 3,
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from tagsite.wsgi import application

        return application
