"""Retraining on a schedule."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from recommender.models import ModelSettings
from recommender.runs.queueing import send
from recommender.training import training_run


def retrain_due() -> None:
    now = timezone.now()
    for chosen in ModelSettings.objects.filter(retrain_every_hours__gt=0).select_related("collection"):
        if chosen.retrained and now < chosen.retrained + timedelta(hours=chosen.retrain_every_hours or 0):
            continue
        with transaction.atomic():
            # Of several schedulers, one gets to do it.
            if ModelSettings.objects.filter(pk=chosen.pk, retrained=chosen.retrained).update(retrained=now):
                for version in chosen.collection.versions.filter(is_live=True):
                    send(training_run(chosen.collection, version.model, version.params, only_if_changed=True))
