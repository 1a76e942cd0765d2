"""Putting versions live, and clearing old ones away."""

from contextlib import suppress

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max

from core.errors import Refusal
from recommender.models import ModelVersion
from recommender.versions import files
from runs.progress import ClaimLost, RunProgress


def publish(trained: files.Trained, version: ModelVersion, progress: RunProgress) -> None:
    """Saves the version and puts it live, but only once its file has been read back whole."""
    try:
        _store(trained, version)
        with progress.while_ours():
            version.collection.revise()  # first, so that versions of one collection take turns
            siblings = version.collection.versions.filter(model=version.model)
            version.number = (siblings.aggregate(last=Max("number"))["last"] or 0) + 1
            siblings.update(is_live=False)
            version.is_live = True
            version.save()
            siblings.filter(pk__in=[old.pk for old in siblings[max(2, settings.VERSIONS_KEPT) :]]).delete()
    except (Refusal, ClaimLost):
        _delete(version.file)
        raise


def _store(trained: files.Trained, version: ModelVersion) -> None:
    try:
        files.write(trained, version)
    except OSError as error:
        raise Refusal(f"The model could not be stored: {error.strerror or error}.") from error
    files.read(version)


def restore(version: ModelVersion) -> None:
    files.read(version)  # a damaged one must not replace one that works
    with transaction.atomic():
        version.collection.revise()
        version.collection.versions.filter(model=version.model).update(is_live=False)
        version.is_live = True
        version.save(update_fields=["is_live"])


def delete_file(instance: ModelVersion, **_: object) -> None:
    transaction.on_commit(lambda: _delete(instance.file), robust=True)


def _delete(name: str) -> None:
    with suppress(OSError):
        default_storage.delete(name)
