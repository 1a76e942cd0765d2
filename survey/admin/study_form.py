"""A study's form, which takes its tags by name."""

import re
from typing import Any

from django import forms
from django.utils.text import capfirst

from catalog.models import Collection
from catalog.names import checked_name, key_of
from catalog.search import search_tags
from core.errors import listed
from survey.models import MOST_TAGS

DEFAULT_TAGS = 50


class StudyForm(forms.ModelForm):
    tag_names = forms.CharField(
        label="Tags",
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text="One on each line, or with commas between. "
        f"Leave empty for the collection's {DEFAULT_TAGS} most used.",
    )
    add_tags = forms.BooleanField(label="Add the tags that the collection lacks", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["tag_names"] = "\n".join(
                self.instance.tags.order_by("key").values_list("name", flat=True)
            )

    def clean(self) -> None:
        super().clean()
        collection = self.instance.collection if self.instance.pk else self.cleaned_data.get("collection")
        if collection and "tag_names" in self.cleaned_data:
            try:
                self.cleaned_data["tag_names"] = self._checked_tags(collection)
            except ValueError as error:
                self.add_error("tag_names", f"{capfirst(str(error))}.")

    def _checked_tags(self, collection: Collection) -> list[str]:
        known = set(collection.tags.values_list("key", flat=True))
        names = [
            name
            for line in self.cleaned_data["tag_names"].splitlines()
            for name in ([line] if key_of(line) in known else re.split(r"[,;\t]", line))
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
