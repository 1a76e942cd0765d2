"""What the catalogue's API takes and gives."""

from difflib import get_close_matches
from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from catalog.fields import TagName
from catalog.items import TAG_LIST_NAMES, ItemFields, ItemRecord
from catalog.vocabulary.concepts import Language
from core.paging import Paging

MOST_ITEMS = 1000


class CollectionInfo(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    title: str
    description: str
    is_public: bool
    item_count: int


class TagInfo(BaseModel):
    tag: str
    count: int
    uri: str | None = Field(None, description="If it has one.")
    label: str | None = Field(None, description="If a `language` was asked for.")


class ItemInfo(BaseModel):
    id: str
    title: str
    description: str
    image_url: str
    tags: list[str]
    tag_counts: dict[str, int]
    waiting_tags: list[str] = Field([], description="Outside a closed vocabulary, if there are any.")
    autotags: dict[str, float]


class Search(Paging):
    q: str = Field("", description="Part of a name or synonym.")
    language: Language = Field("", description="Gives each tag its `label` in this language, such as de.")


class ItemSearch(Paging):
    q: str = Field("", description="An id, or words of the title, description or tags.")
    tag: str = Field("", description="Only items with this tag.")
    narrower: bool = Field(False, description="Or with any tag below it in the vocabulary.")


class GivenItem(ItemFields):
    """Unknown fields are ignored, unless they look like a mistake for a known one."""

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_field(cls, given: Any) -> Any:
        known = cls.__pydantic_fields__
        if isinstance(given, dict) and "text" in given and given.keys().isdisjoint(ItemFields.model_fields):
            raise ValueError("there is no field “text”; did you mean “description”?")
        for name in islice(given.keys() - known, 100) if isinstance(given, dict) else ():
            word = name[:30].lower()
            means_tags = word in TAG_LIST_NAMES and "tags" not in given
            if meant := ["tags"] if means_tags else get_close_matches(word, known, cutoff=0.85):
                raise ValueError(f"there is no field “{name[:30]}”; did you mean “{meant[0]}”?")
        return given


class GivenRecord(GivenItem, ItemRecord):
    """An item with its id."""


class ItemBatch(BaseModel):
    items: list[GivenRecord] = Field(max_length=MOST_ITEMS)


class Written(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    added: int
    changed: int
    unchanged: int


class NewTags(BaseModel):
    tags: list[TagName] = Field(min_length=1, max_length=100)


class OneTag(BaseModel):
    tag: TagName
