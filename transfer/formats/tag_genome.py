"""GroupLens's Tag Genome 2021: the JSON Lines files of its `raw` folder."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

from core.errors import Refusal
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.reading.files import File
from transfer.reading.json_objects import objects
from transfer.reading.text import Fault

# For each file: its kind of record, and the key that holds each field.
LAYOUT = {
    "metadata": ("item", {"id": "item_id", "title": "title"}),
    "tags": ("tag", {"name": "tag"}),
    "tag_count": ("item_tag", {"item": "item_id", "tag": "tag_id", "count": "num"}),
    "ratings": ("star_rating", {"item": "item_id", "user": "user_id", "stars": "rating"}),
    "reviews": ("review", {"item": "item_id", "text": "txt"}),
    "survey_answers": ("answer", {"rater": "user_id", "item": "item_id", "tag": "tag_id", "score": "score"}),
}
LAYOUT["metadata_updated"] = LAYOUT["metadata"]
EXTRA = ("avgRating", "directedBy", "starring", "imdbId")
# Beside `raw` lie the paper's features and predictions, whose tables would pass for tags that people applied.
DERIVED = ("processed", "predictions", "scores")


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    ours = [file for file in files if _is_ours(file)]
    for file in ours:
        beside = {other.plain_name.stem: other for other in ours if other.path.parent == file.path.parent}
        if file.plain_name.stem == "metadata_updated" and "metadata" in beside:
            yield Reading(file, "metadata.json has the same movies")
            continue
        tags = beside.get("tags") or next((other for other in ours if other.plain_name.stem == "tags"), None)
        names = cache(partial(_tag_names, tags, file))
        yield Reading(
            file, f"Tag Genome {file.plain_name.stem.replace('_', ' ')}", partial(_records, file, names)
        )
    derived = {
        file.path.parent.parent / name for file in ours if file.path.parent.name == "raw" for name in DERIVED
    }
    for file in files:
        if derived.intersection(file.path.parents):
            yield Reading(file, "the Tag Genome's own results")


def _is_ours(file: File) -> bool:
    name = file.plain_name
    if name.stem not in LAYOUT or name.suffix not in (".json", ".jsonl"):
        return False
    needed = set(LAYOUT[name.stem][1].values())
    top = (value for _, value in islice(objects(file), 5) if isinstance(value, dict))
    if name.stem == "tags":  # `id` and `tag` could as well be items and their tags
        return any(value.keys() == {"tag", "id"} and type(value["id"]) is int for value in top)
    return any(needed <= value.keys() for value in top)


def _tag_names(tags: File | None, needed_by: File) -> dict[str, Any]:
    if tags is None:
        raise Refusal(f"{needed_by} gives tags by their ids, so tags.json must be imported with it.")
    return {_id(tag.get("id")): tag.get("tag") for _, tag in objects(tags) if isinstance(tag, dict)}


def _id(value: Any) -> str:
    return str(value).removesuffix(".0")


def _records(file: File, tag_names: Callable[[], dict[str, Any]]) -> Records:
    kind, keys = LAYOUT[file.plain_name.stem]
    has_directors = False
    for line, value in objects(file):
        if isinstance(value, Fault):
            yield line, kind, value
            continue
        record = {field: value[key] for field, key in keys.items() if key in value}
        if kind == "item":
            record |= _details(value)
            if "directedBy" in record["extra"] and not has_directors:
                has_directors = True
                yield line, "published_column", {"name": "directedBy"}
        elif "tag" in record:
            record["tag"] = tag_names().get(_id(record["tag"]))
            if record["tag"] is None:
                yield line, kind, Fault(f"tag_id: tags.json has no tag with the id {value['tag_id']}")
                continue
        yield line, kind, record


def _details(movie: dict[str, Any]) -> dict[str, Any]:
    return {
        "title": movie.get("title") or None,
        "description": movie.get("description") or None,
        "image_url": movie.get("image_url"),
        "tags": movie.get("tags"),
        "autotags": movie.get("genres") or movie.get("autotags"),
        "extra": {key: movie[key] for key in EXTRA if movie.get(key) not in (None, "")},
    }
