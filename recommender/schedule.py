"""The scheduler's slower chores."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from core import storage
from recommender.experiments import parts
from recommender.models import ModelSettings, ModelVersion
from recommender.training import training_run
from recommender.versions import files
from runs.models import Run
from runs.ownership import site_mark
from runs.queueing import send


def retrain_due() -> None:
    now = timezone.now()
    for chosen in ModelSettings.objects.filter(retrain_every_hours__gt=0).select_related("collection"):
        if chosen.retrained and now < chosen.retrained + timedelta(hours=chosen.retrain_every_hours or 0):
            continue
        with transaction.atomic():
            # Of several schedulers, one gets to do it.
            if ModelSettings.objects.filter(pk=chosen.pk, retrained=chosen.retrained).update(retrained=now):
                for version in chosen.collection.versions.filter(is_live=True):
                    send(
                        training_run(chosen.collection, version.model, keep_params=True, only_if_changed=True)
                    )


def delete_stray_files() -> None:
    """What a killed worker left in storage: a model that never went live, or an ended run's own files."""
    mark, long_ago = site_mark(), timezone.now() - timedelta(days=1)
    used = set(ModelVersion.objects.values_list("file", flat=True))
    for name in storage.files_in(files.FOLDER):
        if f"-{mark}-" in name and name not in used and default_storage.get_modified_time(name) < long_ago:
            default_storage.delete(name)
    for folder in storage.folders_in(parts.FOLDER):
        owner, _, run_id = folder.partition("-")
        if owner == mark and run_id.isdecimal() and not Run.objects.active().filter(pk=run_id).exists():
            storage.delete_folder(f"{parts.FOLDER}/{folder}")
