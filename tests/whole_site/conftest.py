"""A private collection with something of everything, and an address for every route."""

import re
from dataclasses import dataclass

import pytest
from django.apps import apps
from django.urls import URLResolver, get_resolver

from catalog import tags
from catalog.models import Token
from recommender.experiments.options import ReportOptions
from recommender.experiments.reports import report_run
from runs.foreground import run_here
from survey.models import Answer

MARKUP = "<script>hidden</script>"
RATER = "identity"


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield pattern.name, prefix + str(pattern.pattern)


@dataclass
class World:
    collection: object
    study: object
    values: dict

    def addresses(self):
        """(name, path) for every route that has a name."""
        for name, route in routes():
            if name and "(?P" not in route:
                path = re.sub(r"<(?:(\w+):)?(\w+)>", lambda part, at=route: self._fill(part, at), route)
                yield name, f"/{path}"

    def _fill(self, part, route):
        if part[2] in ("object_id", "id") and re.match(r"admin/\w+/\w+/<", route):
            model = apps.get_model(*route.split("/")[1:3])
            return str(getattr(model.objects.order_by("pk").first(), "pk", 0))
        return str(self.values.get(part[0], self.values.get(part[2], 1)))

    def add_answers(self, first_rater, items):
        for number in range(first_rater, first_rater + 3):
            rater = self.collection.raters.create(external_id=f"{RATER}-{number}")
            self.study.sittings.create(rater=rater, digest=number)
            Answer.objects.bulk_create(
                Answer(
                    rater=rater,
                    item=item,
                    tag=tag,
                    study=self.study,
                    score=(item.pk + tag.pk * number) % 5 + 1,
                )
                for item in items
                for tag in self.study.tags.all()
            )


@pytest.fixture
def world(films, train):
    films.title = films.description = MARKUP
    films.save()
    item, tag = films.items.with_id("crime-1"), films.tags.named("mafia")
    tags.rename(tag, MARKUP)
    item.title = item.description = MARKUP
    item.save()
    study = films.studies.create(name="study", title=MARKUP, consent=MARKUP, status="open", fewest_picks=1)
    study.tags.set(films.tags.in_use().order_by("pk")[:4])
    made = World(films, study, {})
    made.add_answers(0, films.items.order_by("pk")[:8])
    Token(name=MARKUP, collection=films).issue()
    train("vig")
    made.values = {
        "collection": films.name,
        "item": item.pk,
        "id": item.external_id,
        "<int:tag>": tag.pk,
        "<path:tag>": "mafia",
        "key": study.link_key,
        "run": train().pk,
        "report": run_here(report_run(films, ["popular"], ReportOptions(), {})).pk,
    }
    return made


@pytest.fixture
def accounts(stranger, viewer, editor, manager, staff, django_user_model):
    bare = django_user_model.objects.create(username="bare", is_staff=True)
    roles = {"viewer": viewer, "editor": editor, "manager": manager, "admin": staff}
    return {"member": stranger, "bare staff": bare, **roles}
