import gc
import os
import resource
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections
from django.urls import get_resolver
from threadpoolctl import threadpool_limits

from core import commands
from tagsite.first_start import create_first_admin
from tagsite.serving.server import Server

OPEN_FILES = 10_240  # the most that macOS gives


class Command(commands.Command):
    help = "Runs the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: loopback)"
        )
        parser.add_argument("--port", type=commands.whole_number(1, 65535), default=8000)
        parser.add_argument("--workers", type=commands.whole_number(1, 256), default=2, help="web processes")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if welcome := create_first_admin():
            self.say(welcome)
        # Loaded before the fork, so that the processes share it and answer their first request quickly.
        get_resolver().reverse_dict  # noqa: B018
        connections.close_all()
        settings.DATABASES["default"]["CONN_HEALTH_CHECKS"] = False  # the server's threads do their own
        gc.freeze()  # or each full collection walks all of that, in the middle of some request
        gc.set_threshold(700)  # Python's usual: many short pauses, where batch work wants few
        # One prediction is too small to share out, and the cores belong to the other processes.
        os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
        threadpool_limits(1)
        _allow_many_connections()
        Server(address(host, port), workers).run()


def _allow_many_connections() -> None:
    """Each is an open file, of which a process may usually have only 1,024 unless it asks."""
    now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(now, min(most, OPEN_FILES)), most))


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
