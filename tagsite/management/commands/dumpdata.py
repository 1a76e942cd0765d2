from typing import Any

from django.core.management.commands import dumpdata

from tagsite.last_ids import note_last_ids


class Command(dumpdata.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        note_last_ids()
        # The rows of a collection that is being deleted cannot be loaded without it.
        super().handle(*args, **options | {"use_base_manager": True})
