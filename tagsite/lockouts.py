from typing import Any

from axes.utils import reset


def lift_on_new_password(sender: Any, instance: Any, update_fields: Any, **_: object) -> None:
    """Guesses at the old password say nothing about the new one, whoever sets it and however."""
    if not instance.pk or (update_fields and "password" not in update_fields):
        return
    if sender.objects.filter(pk=instance.pk).exclude(password=instance.password).exists():
        reset(username=instance.get_username())
