"""A study's form, which takes its tags by name and its items by id."""

import re
from typing import Any

from django import forms
from django.utils.text import capfirst

from catalog.lookups import stored_items
from catalog.models import Collection, ItemTag
from catalog.names import checked_name, key_of
from catalog.search import search_tags
from core.errors import listed
from survey.models import MOST_ITEMS, MOST_TAGS, Study

DEFAULT_TAGS = 50
BETWEEN = r"[,;\t]"


class StudyForm(forms.ModelForm):
    tag_names = forms.CharField(
        label="Tags",
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text="One on each line, or with commas between. "
        f"Leave empty for the collection's {DEFAULT_TAGS} most used.",
    )
    add_tags = forms.BooleanField(label="Add the tags that the collection lacks", required=False)
    item_ids = forms.CharField(
        label="Items",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="Their ids, one on each line or with commas between. "
        "With none, the link shows every item for as long as the collection is public.",
    )
    item_tags = forms.CharField(
        label="Add the items that have these tags",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One on each line. Those that have one now join the list above.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["tag_names"] = "\n".join(
                self.instance.tags.order_by("key").values_list("name", flat=True)
            )
            self.initial["item_ids"] = "\n".join(
                self.instance.items.order_by("external_id").values_list("external_id", flat=True)
            )
        else:
            self.initial["all_items"] = False

    def clean(self) -> None:
        super().clean()
        collection = self.instance.collection if self.instance.pk else self.cleaned_data.get("collection")
        for name, check in [("tag_names", self._checked_tags), ("item_ids", self._checked_items)]:
            if collection and name in self.cleaned_data:
                try:
                    self.cleaned_data[name] = check(collection)
                except ValueError as error:
                    self.add_error(name, f"{capfirst(str(error))}.")

    def _checked_items(self, collection: Collection) -> set[int]:
        lines = [line.strip() for line in self.cleaned_data["item_ids"].splitlines() if line.strip()]
        whole = stored_items(collection, lines)
        ids = [
            part.strip() for line in lines for part in ([line] if line in whole else re.split(BETWEEN, line))
        ]
        found = stored_items(collection, ids)
        if lacking := [id_ for id_ in ids if id_ and id_ not in found]:
            raise ValueError(f"the collection has no item with the id {listed(lacking)}")
        items = {*found.values(), *self._tagged_items(collection)}
        if len(items) > MOST_ITEMS:
            raise ValueError(f"a study can choose at most {MOST_ITEMS:,} items")
        if items and self.cleaned_data["all_items"]:
            raise ValueError("either choose items or show every item, not both")
        is_over = self.instance.pk and self.cleaned_data.get("status") != Study.Status.OPEN
        if not (items or collection.is_public or self.cleaned_data["all_items"] or is_over):
            raise ValueError("the collection is private, so choose the items that the link may show")
        return items

    def _tagged_items(self, collection: Collection) -> list[int]:
        names = [line for line in self.cleaned_data.get("item_tags", "").splitlines() if line.strip()]
        tags = [collection.tags.find(name) for name in names]
        if lacking := [name for name, tag in zip(names, tags, strict=True) if tag is None]:
            raise ValueError(f"the collection has no tag called {listed(lacking)}")
        carriers = ItemTag.objects.filter(tag__in=tags).values_list("item", flat=True).distinct()
        return list(carriers[: MOST_ITEMS + 1])

    def _checked_tags(self, collection: Collection) -> list[str]:
        known = set(collection.tags.values_list("key", flat=True))
        names = [
            name
            for line in self.cleaned_data["tag_names"].splitlines()
            for name in ([line] if key_of(line) in known else re.split(BETWEEN, line))
            if name.strip()
        ] or [tag.name for tag in search_tags(collection)[:DEFAULT_TAGS]]
        if not names:
            raise ValueError("the collection has no tags yet, so name some")
        if len(names) > MOST_TAGS:
            raise ValueError(f"a study can have at most {MOST_TAGS:,} tags")
        names = [checked_name(name) for name in names]
        lacking = [name for name in names if key_of(name) not in known]
        if lacking and not self.cleaned_data["add_tags"]:
            raise ValueError(f"the collection lacks {listed(lacking)}. Correct that, or tick the box below")
        return names
