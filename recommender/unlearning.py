"""No relevance model outlasts answers that it learnt from and that their rater has had deleted."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from catalog.models import Collection
from core.errors import Refusal
from recommender.families import RELEVANCE, entry_of
from recommender.training import chosen_params, train_here
from runs import queueing
from runs.jobs import TRAIN
from runs.models import Run, State
from runs.progress import ClaimLost, RunProgress

UNLEARN = "unlearn"


def follow_withdrawal(collection: Collection, since: datetime | None) -> None:
    """`since` is the earliest that a model can have read the answers, if that is known."""
    _start_again(collection)
    learnt = collection.versions.filter(model__in=RELEVANCE.models)
    if since:
        learnt = learnt.filter(created__gte=since)
    learnt.filter(is_live=False).delete()
    for version in learnt.all():
        params = chosen_params(collection, version.model)
        spec = {"params": params, "only_if_changed": False, "replaces": version.pk}
        queue = entry_of(version.model).queue
        queueing.send(queueing.create(collection, UNLEARN, version.model, spec, queue))


def _start_again(collection: Collection) -> None:
    """A training under way has read the answers. Its worker finds that it has lost its claim."""
    trainings = collection.runs.active().filter(kind__in=[TRAIN, UNLEARN], model__in=RELEVANCE.models)
    for run in trainings.brief().select_for_update():  # so that none starts before the answers are gone
        if run.state == State.RUNNING:
            Run.objects.filter(pk=run.pk).update(
                state=State.QUEUED,
                message="A rater withdrew, so it will start again.",
                heartbeat=timezone.now(),
                progress=0,
                curves={},
            )
            queueing.send(run)


def unlearn(run: Run, progress: RunProgress) -> dict[str, Any]:
    """The old version serves until the new one is live. If there can be no new one, it goes all the same."""
    others = run.collection.versions.filter(model=run.model).exclude(pk=run.spec["replaces"])
    try:
        newer = others.filter(is_live=True).first()
        result = {"version": newer.number} if newer else train_here(run, progress)
    except ClaimLost:  # it starts again
        raise
    except Exception as error:
        retire(run)
        if isinstance(error, Refusal):
            raise Refusal(f"{error} The version that learnt from withdrawn answers is deleted.") from error
        raise
    if old := retire(run):
        progress.log(f"{old} learnt from answers that were withdrawn, and is deleted.")
    return result


@transaction.atomic
def retire(run: Run) -> str:
    """Names the version that it deleted, if any. Also for a run whose workers all died."""
    old = run.collection.versions.filter(pk=run.spec["replaces"]).first()
    if old is None:
        return ""
    run.collection.revise()
    old.delete()
    return str(old)
