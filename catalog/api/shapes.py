"""What the catalogue's API takes and gives."""

from pydantic import BaseModel, ConfigDict, Field

from catalog.records.fields import TagName
from catalog.records.items import ItemRecord
from tagsite.api.paging import Paging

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


class ItemInfo(BaseModel):
    id: str
    title: str
    description: str
    image_url: str
    tags: list[str]
    tag_counts: dict[str, int]
    autotags: dict[str, float]


class Search(Paging):
    q: str = Field("", description="Part of the name.")


class ItemSearch(Paging):
    q: str = Field("", description="An id, or words of the title.")
    tag: str = Field("", description="Only items with this tag.")


class ItemBatch(BaseModel):
    items: list[ItemRecord] = Field(max_length=MOST_ITEMS)


class Written(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    added: int
    changed: int
    unchanged: int


class NewTags(BaseModel):
    tags: list[TagName] = Field(min_length=1, max_length=100)


class OneTag(BaseModel):
    tag: TagName
