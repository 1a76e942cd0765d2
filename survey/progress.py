"""How far a study's raters have come. Every page counts them by these rules, each person once."""

from django.db.models import Case, Count, Exists, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from survey.models import Exclusion, Sitting, SittingQuerySet, Study, same_person

State = Sitting.State


def with_state(sittings: SittingQuerySet) -> SittingQuerySet:
    """One for each person. Adds `state`, and `excluded` for this study."""
    exclusion = Exclusion.objects.filter(same_person())
    return sittings.one_a_person().annotate(
        excluded=Exists(exclusion.filter(by_staff=True)),
        state=Case(
            When(Exists(exclusion.filter(withdrawal_waits=True)), then=Value(State.WITHDRAWING.value)),
            When(withdrawn__isnull=False, then=Value(State.WITHDREW.value)),
            When(finished__isnull=False, then=Value(State.FINISHED.value)),
            default=Value(State.UNFINISHED.value),
        ),
    )


def with_progress(studies: QuerySet[Study]) -> QuerySet[Study]:
    """Adds `joined`, and how many of those have `finished`, are `withdrawing`, or `withdrew`."""
    people: QuerySet = with_state(Sitting.objects.filter(study=OuterRef("pk")))

    def count(rows: QuerySet) -> Coalesce:
        return Coalesce(Subquery(rows.values("study").annotate(count=Count("pk")).values("count")), 0)

    states = [State.FINISHED.value, State.WITHDRAWING.value, State.WITHDREW.value]
    return studies.annotate(joined=count(people), **{one: count(people.filter(state=one)) for one in states})
