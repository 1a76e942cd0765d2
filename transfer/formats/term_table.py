"""A vocabulary as a table, with a row for each term. Annif's CSV is one."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from catalog.names import key_of
from catalog.vocabulary.concepts import URI
from catalog.vocabulary.graph import closing_circles
from core.errors import listed
from transfer.formats.base import ImportOptions, Reading, Records, chosen_for, converted
from transfer.formats.lists import split
from transfer.reading.files import File
from transfer.reading.json_objects import is_json
from transfer.reading.tables import FileTable, column_key, find_table
from transfer.reading.text import Fault

# Only a vocabulary has these.
TELLING = {
    "labels": ("pref label", "preferred label", "preferred term"),
    "synonyms": ("synonym", "synonyms", "alt label", "alt labels", "aliases", "use for", "used for", "uf"),
    "hidden": ("hidden label", "hidden labels"),
    "broader": ("broader", "broader term", "broader terms", "bt", "parent term", "parent tag"),
    "narrower": ("narrower", "narrower term", "narrower terms", "nt"),
    "related": ("related term", "related terms"),
    "successors": ("successor", "successors", "replaced by", "is replaced by", "use instead"),
    "never_suggested": ("never suggested", "never suggest"),
}
OTHERS = {
    "labels": ("term", "label", "tag", "tag name", "keyword", "descriptor", "concept", "name"),
    "uri": ("uri", "iri", "term uri", "concept uri"),
    "id": ("id", "term id", "concept id"),
    "notation": ("notation", "code"),
    "descriptions": ("description", "definition", "scope note", "note", "sn"),
    "broader": ("parent", "parent id"),
    "related": ("related", "see also", "rt"),
    "deprecated": ("deprecated",),
}
FIELDS = {column_key(name): field for some in (TELLING, OTHERS) for field in some for name in some[field]}
TELLING_KEYS = {column_key(name) for names in TELLING.values() for name in names}
OF_ITEMS = {"item", "itemid", "title", "tags", "keywords", "file", "filename"}
BY_LANGUAGE = ("labels", "synonyms", "hidden", "descriptions")
LINKS = ("broader", "narrower", "related", "successors")
WITH_LANGUAGE = re.compile(r"(.+?)\s*[_@:( \[]([a-z]{2}(?:-[a-z]{2,4})?)[)\]]?", re.IGNORECASE)

Column = tuple[int, str, str, str]  # its number, the key of its name, its field and its language


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        if options.columns_of(file) or chosen_for(file, options.headers) is False or _is_json(file):
            continue
        # With two known names in any row, no time goes on guessing the delimiter of some other table.
        table = find_table(file, lambda header: 2 + _is_vocabulary(header) * len(_columns(header)))
        if table and _is_vocabulary(table.header) and (table.header_line == 1 or _is_telling(table.header)):
            reading = Reading(file, f"a table of terms ({table})")
            read = {column[0] for column in _columns(table.header)}
            if unused := [name for at, name in enumerate(table.header) if name.strip() and at not in read]:
                reading.warnings.append(f"Columns not read: {listed(unused)}.")
            reading.records = partial(
                _records, table, chosen_for(file, options.separators) or "", reading.notes
            )
            yield reading


def _is_json(file: File) -> bool:
    return not file.sheet and is_json(file)


def _columns(header: list[str]) -> list[Column]:
    found = []
    for at, name in enumerate(header):
        name, language = name.strip().removeprefix("skos:"), ""
        if column_key(name) not in FIELDS and (parts := WITH_LANGUAGE.fullmatch(name)):
            name, language = parts[1], parts[2].lower()
        # A thesaurus writes USE in capitals. In other tables, “use” is what a thing is for.
        field = "successors" if name == "USE" else FIELDS.get(column_key(name))
        if field and (not language or (field in BY_LANGUAGE and not header[at].lower().endswith("id"))):
            found.append((at, column_key(name), field, language))
    return found


def _is_telling(header: list[str]) -> bool:
    return any(key in TELLING_KEYS for _, key, _, _ in _columns(header))


def _is_vocabulary(header: list[str]) -> bool:
    """It must not take `id,tag` or `uri,name`, which are about items."""
    columns = _columns(header)
    keys, fields = {column[1] for column in columns}, {column[2] for column in columns}
    labels = [(key, language) for _, key, field, language in columns if field == "labels"]
    if not labels or OF_ITEMS.intersection(map(column_key, header)):
        return False
    if _is_telling(header):
        return True
    if len(columns) < sum(1 for name in header if name.strip()) or "name" in keys:
        return False
    if len({language for _, language in labels}) < len(labels):
        return False
    could_be_uses = "id" in fields or ("uri" in fields and bool(keys & {"tag", "tagname", "keyword"}))
    return not could_be_uses or bool(fields & {"broader", "deprecated"}) or len(labels) > 1


def _records(table: FileTable, separator: str, notes: list[str]) -> Records:
    columns = _columns(table.header)
    rows = [cells for _, cells in table.rows() if not isinstance(cells, Fault)]
    known = {key_of(row[at]) for row in rows for at, _, field, _ in columns if field in ("labels", "id")}
    splitters: dict[int, Callable[[str], list[str]]] = {}
    for at, _, field, _ in columns:
        if field in LINKS:
            splitters[at] = partial(_references, separator, known)
        elif field in ("synonyms", "hidden"):
            mark = separator or next((m for m in "|;" if any(m in row[at] for row in rows)), ",")
            splitters[at] = partial(split, separator=mark)
            notes.append(f"“{table.header[at].strip()}” is split at “{mark}”.")
    links = []
    for line, kind, concept in converted("concept", table.rows(), partial(_concept, columns, splitters)):
        if isinstance(concept, dict):
            own = concept.get("id") or concept.get("uri") or next(iter(concept["labels"].values()))
            links += [(key_of(own), key_of(above)) for above in concept.get("broader", ())]
        yield line, kind, concept
    if circles := [term for term, _ in closing_circles(links)]:
        notes.append(f"Left out: links that put a term above itself, from {listed(circles)}.")


def _references(separator: str, known: set[str], cell: str) -> list[str]:
    """A comma is part of a label, unless it stands between terms of the table."""
    if separator or key_of(cell) in known:
        return split(cell, separator) if separator else [cell.strip()] * bool(cell.strip())
    parts = [part.strip("<>") for part in split(cell, "|" if "|" in cell else ";")]
    for mark in (",", "space"):
        smaller = [word.strip("<>") for word in split(cell, mark)]
        if len(parts) == 1 and all(URI.fullmatch(s) or (mark == "," and key_of(s) in known) for s in smaller):
            return smaller
    return parts


def _concept(
    columns: list[Column], splitters: dict[int, Callable[[str], list[str]]], cells: list[str]
) -> dict[str, Any]:
    concept: dict[str, Any] = {"labels": {}}
    for at, _, field, language in columns:
        cell = cells[at].strip()
        if field in LINKS:
            concept.setdefault(field, []).extend(splitters[at](cell))
        elif at in splitters:
            concept.setdefault(field, {}).setdefault(language, []).extend(splitters[at](cell))
        elif field in BY_LANGUAGE:
            texts = concept.setdefault(field, {})
            if cell:
                texts.setdefault(language, cell)
        elif field in ("deprecated", "never_suggested"):
            concept[field] = "yes" if cell.lower() == "x" else cell or False
        else:
            concept[field] = cell.strip("<>") if field == "uri" else cell
    if not concept["labels"]:
        raise ValueError("the term has no label")
    if concept.get("successors"):
        concept.setdefault("deprecated", True)
    if URI.fullmatch(concept.get("id", "")) and "uri" not in concept:
        concept["uri"] = concept.pop("id")
    return concept
