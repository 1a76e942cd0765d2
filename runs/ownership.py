"""Which files in storage are this site's own. Another site, or a person, may use the same place."""

import hashlib

from django.db import connection

from runs.models import Installation


def site_mark() -> str:
    """Twelve hex digits. Put them in the name of whatever will be deleted without a row that names it."""
    site, _ = Installation.objects.get_or_create(pk=1)
    # With the database's name, so that a copy under another name is another site.
    return hashlib.sha256(f"{site.key} {connection.settings_dict['NAME']}".encode()).hexdigest()[:12]
