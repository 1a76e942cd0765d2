import socket
from typing import Any

from django.core.management.base import CommandParser

from core import commands
from core.errors import NotReady
from runs.models import Listener


class Command(commands.Command):
    help = "A health check. Fails unless a worker or the scheduler on this host has reported lately."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", help="default, gpu, or schedule for the scheduler")

    def handle(self, *, queue: str, **options: Any) -> None:
        if (
            not Listener.objects.alive()
            .filter(queue=queue, worker__endswith=f"@{socket.gethostname()}")
            .exists()
        ):
            raise NotReady(f"Nothing on this host is listening on {queue}.")
