"""Gunicorn's ASGI worker, as it comes."""

from typing import Any

from django.core.wsgi import get_wsgi_application
from gunicorn.app.base import BaseApplication

from tagsite.serving.gateway import Gateway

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
