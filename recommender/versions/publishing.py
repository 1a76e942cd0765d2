"""Putting versions live, and clearing old ones away."""

from contextlib import suppress

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max

from catalog.models import Collection
from core.errors import Refusal
from recommender.models import Feedback, ModelVersion, VersionCount
from recommender.versions import files
from runs.progress import ClaimLost, RunProgress


class Held(Refusal):
    pass


def check_not_held(collection: Collection, model: str) -> None:
    if held := collection.versions.filter(model=model, is_live=True, is_held=True).first():
        raise Held(f"{held} was restored, and stays until the model is trained by hand.")


def publish(
    trained: files.Trained, version: ModelVersion, progress: RunProgress, *, is_automatic: bool = False
) -> None:
    """Saves the version and puts it live, but only once its file has been read back whole."""
    try:
        _store(trained, version)
        with progress.while_ours():
            version.collection.revise()  # first, so that versions of one collection take turns
            if is_automatic:
                check_not_held(version.collection, version.model)
            siblings = version.collection.versions.filter(model=version.model)
            version.number = _take_number(version.collection, version.model)
            siblings.update(is_live=False)
            version.is_live = True
            version.save()
            siblings.filter(pk__in=[old.pk for old in siblings[max(2, settings.VERSIONS_KEPT) :]]).delete()
    except (Refusal, ClaimLost):
        _delete(version.file)
        raise


def _take_number(collection: Collection, model: str) -> int:
    """Verdicts name a version by number and outlast it, even into another site, so none is used twice."""
    count, _ = VersionCount.objects.get_or_create(collection=collection, model=model)
    # An imported file may hold any number, and must not use them all up.
    verdicts = Feedback.objects.filter(tag__collection=collection, model=model, version__lt=2**30)
    count.last = max(count.last, verdicts.aggregate(last=Max("version"))["last"] or 0) + 1
    count.save()
    return count.last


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
        siblings = version.collection.versions.filter(model=version.model)
        siblings.update(is_live=False)
        # Going back to the newest is the way to let the schedule carry on.
        version.is_live, version.is_held = True, siblings.filter(number__gt=version.number).exists()
        version.save(update_fields=["is_live", "is_held"])


def delete_file(instance: ModelVersion, **_: object) -> None:
    transaction.on_commit(lambda: _delete(instance.file), robust=True)


def _delete(name: str) -> None:
    with suppress(OSError):
        default_storage.delete(name)
