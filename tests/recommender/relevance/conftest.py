"""A small collection whose survey has a plain truth: a film is what its tags say."""

import pytest

from catalog.models import ItemTag, Review, StarRating
from recommender.training import training_run
from runs.foreground import run_here
from survey.models import Answer

KINDS = {
    "Mob": ["mafia", "violent"],
    "Mob comedy": ["mafia", "funny"],
    "Farce": ["funny", "AC/DC"],
    "Star war": ["space", "violent"],
    "Space spoof": ["space", "funny"],
}
SURVEYED = ["mafia", "violent", "funny", "space", "AC/DC"]


@pytest.fixture
def films(collection):
    """By title: "Mob 1" to "Mob 4", and so on. Three raters answered for all but the fourth of each kind."""
    tags = {name: collection.tags.create(name=name) for name in [*SURVEYED, "never asked"]}
    raters = [collection.raters.create(external_id=name) for name in ("ann", "bob", "cy")]
    items, uses, answers = {}, [], []
    for kind, applying in KINDS.items():
        for number in range(1, 5):
            item = collection.items.create(
                external_id=str(len(items) + 1), title=f"{kind} {number}", popularity=50 - number
            )
            items[item.title] = item
            uses += [ItemTag(item=item, tag=tags[name], count=3) for name in applying]
            Review.objects.create(item=item, text=f"So {' and '.join(applying)}.", digest="1")
            StarRating.objects.create(item=item, user=f"fan of {applying[0]}", stars=4)
            answers += [
                Answer(rater=rater, item=item, tag=tags[name], score=5 if name in applying else 1)
                for rater in raters
                for name in SURVEYED
                if number < 4
            ]
    ItemTag.objects.bulk_create(uses)
    Answer.objects.bulk_create(answers)
    return items


@pytest.fixture
def train(collection):
    def train_(model="vig", **params):
        run_here(training_run(collection, model, params))
        collection.refresh_from_db()

    return train_


@pytest.fixture
def trained(films, train):
    train()
    return films
