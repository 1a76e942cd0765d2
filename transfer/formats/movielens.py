"""MovieLens as published. Its ratings.csv is a table like any other, and needs nothing from here."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from transfer.formats import table
from transfer.formats.base import ImportOptions, Reading, Records, converted
from transfer.formats.cells import checked_id
from transfer.reading.files import File
from transfer.reading.tables import FileTable, column_key, find_table
from transfer.reading.text import Fault, filled_lines, first_line

NO_GENRES = "(no genres listed)"
HEADERS = {
    "movies.csv": {"movieid", "title", "genres"},
    "tags.csv": {"userid", "movieid", "tag", "timestamp"},
    "links.csv": {"movieid", "imdbid", "tmdbid"},
}
# The 1M and 10M releases have no headers, and `::` between the fields.
OLDER = {
    "movies.dat": ("item", ["id", "title", "autotags"]),
    "tags.dat": ("application", ["tagger", "item", "tag", "timestamp"]),
    "ratings.dat": ("star_rating", ["user", "item", "stars", "timestamp"]),
}


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        name = str(file.plain_name)
        if name in OLDER and "::" in first_line(file):
            yield Reading(file, f"MovieLens {file.plain_name.stem}", partial(_tidied, partial(_older, file)))
        elif name in HEADERS and (found := _published_table(file, HEADERS[name])):
            if name == "links.csv":
                yield Reading(file, "MovieLens links", partial(_links, found))
            else:
                reading = table.read(file, options)
                reading.records = reading.records and partial(_tidied, reading.records)
                yield reading


def _published_table(file: File, header: set[str]) -> FileTable | None:
    found = find_table(file, lambda names: len(header.intersection(map(column_key, names))))
    return found if found and header <= set(map(column_key, found.header)) else None


def _tidied(records: Callable[[], Records]) -> Records:
    for line, kind, record in records():
        if isinstance(record, dict):
            if kind == "application" and not record.get("tag", "").strip():
                continue  # the larger releases have a few blank tags
            if "autotags" in record:
                record["autotags"].pop(NO_GENRES, None)
        yield line, kind, record


def _links(links: FileTable) -> Records:
    def movie(cells: list[str]) -> dict[str, Any]:
        row = {column_key(name): cell.strip() for name, cell in zip(links.header, cells, strict=True)}
        # pandas writes a column of ids that has gaps as 862.0.
        extra = {name: id_.removesuffix(".0") for name in ("imdbId", "tmdbId") if (id_ := row[name.lower()])}
        return {"id": checked_id(row["movieid"]), "extra": extra}

    return converted("item", links.rows(), movie)


def _older(file: File) -> Records:
    kind, fields = OLDER[str(file.plain_name)]
    for line, text in filled_lines(file):
        # Only the last but one, a title or a tag, can hold the separator.
        *first, rest = text.split("::", len(fields) - 2)
        cells = [*first, *rest.rsplit("::", 1)]
        if len(cells) != len(fields):
            yield line, kind, Fault(f"should have {len(fields)} fields, with :: between them")
            continue
        genres = (
            {"autotags": dict.fromkeys(filter(None, cells[-1].split("|")), 1.0)} if kind == "item" else {}
        )
        yield line, kind, dict(zip(fields, cells, strict=True)) | genres
