from typing import Any

from django.core.management.commands import loaddata

from tagsite.last_ids import continue_from_last_ids


class Command(loaddata.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        continue_from_last_ids()
