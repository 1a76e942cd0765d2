"""The first account, so that a new site has no default password."""

import secrets

from django.contrib.auth.models import User


def create_first_admin() -> str | None:
    """What to tell whoever started the site, if there was no account at all."""
    if User.objects.exists():
        return None
    password = secrets.token_urlsafe(15)
    User.objects.create_superuser("admin", password=password)
    return (
        f"Sign in as admin, with the password {password}\n"
        "It is shown only this once. `tagsite changepassword admin` sets another."
    )
