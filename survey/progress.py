"""How far a study's sittings have come. Every page counts them by these rules."""

from django.db.models import Count, Q, QuerySet

from survey.models import Sitting, Study


def in_state(state: str, path: str = "") -> Q:
    """As `Sitting.state` has it. `path` leads from another model to its sittings."""
    lookups = {
        Sitting.State.UNFINISHED: {"withdrawn__isnull": True, "finished__isnull": True},
        Sitting.State.FINISHED: {"withdrawn__isnull": True, "finished__isnull": False},
        Sitting.State.WITHDREW: {"withdrawn__isnull": False},
    }[Sitting.State(state)]
    return Q(**{path + lookup: value for lookup, value in lookups.items()})


def with_progress(studies: QuerySet[Study]) -> QuerySet[Study]:
    """Adds `joined`, and how many of those are `unfinished`, `finished` or `withdrew`."""
    counts = {
        state: Count("sittings", filter=in_state(state, "sittings__")) for state in Sitting.State.values
    }
    return studies.annotate(joined=Count("sittings"), **counts)
