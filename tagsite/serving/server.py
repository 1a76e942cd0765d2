"""Gunicorn's ASGI worker, as it comes."""

import socket
import sys
from typing import Any

from django.core.wsgi import get_wsgi_application
from gunicorn.app.base import BaseApplication

from tagsite.serving.gateway import Gateway

UNREAD_SECONDS = 600


def _let_go_of_absent_clients(arbiter: Any) -> None:
    """Gunicorn would wait for ever on one that has vanished or stopped reading. The kernel need not."""
    for listener in arbiter.LISTENERS:  # each connection inherits these
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if sys.platform == "linux":
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_SECONDS * 1000)


SETTINGS = {
    "worker_class": "asgi",
    "asgi_lifespan": "off",
    "http_parser": "python",  # the other needs a compiler
    "forwarded_allow_ips": "",  # Django's settings say whether to believe a proxy
    "worker_connections": 10_000,
    "keepalive": 30,
    "timeout": 60,  # also how long a request's body may stall
    "graceful_timeout": 3,
    "limit_request_line": 8190,
    "control_socket_disable": True,
    "when_ready": _let_go_of_absent_clients,
    "loglevel": "warning",
}


class Server(BaseApplication):
    def __init__(self, address: str, workers: int) -> None:
        self.options = {**SETTINGS, "bind": address, "workers": workers}
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return Gateway(get_wsgi_application())
