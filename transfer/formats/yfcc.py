"""YFCC100M: its main file and its autotags, both without a header and with tabs between the fields."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from urllib.parse import unquote_plus

from core.errors import Refusal
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.reading.files import File
from transfer.reading.text import Fault, filled_lines, first_line, tab_fields

# By the number of columns: where the id is, and the tags.
PLACES = {25: (1, 10), 23: (0, 8)}
TITLE, DESCRIPTION, DOWNLOAD_URL = -2, -1, 6  # counted from the tags
AUTOTAG_LINE = re.compile(r"\d+\t([^\t,:]+:[\d.]+(,|\s*$))*\s*")


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    tops = {file: first_line(file) for file in files if not file.sheet}
    mains = [file for file, top in tops.items() if _photo_id(_cells(top)).isdigit()]
    if options.max_items and not mains:
        raise Refusal("Stopping after a number of items needs a main file of YFCC100M, and there is none.")
    first = _first_ids(mains, options.max_items) if options.max_items else None
    for file, top in tops.items():
        if file in mains:
            yield Reading(file, "YFCC100M photos", partial(_photos, file, first[file] if first else None))
        elif AUTOTAG_LINE.fullmatch("\t".join(tab_fields(top))):
            wanted = {id_ for ids in first.values() for id_ in ids} if first else None
            yield Reading(file, "YFCC100M autotags", partial(_autotags, file, wanted))


def _cells(line: str) -> list[str]:
    cells = tab_fields(line)
    return cells[:-1] if len(cells) - 1 in PLACES and not cells[-1] else cells  # a tab may end the line


def _photo_id(cells: list[str]) -> str:
    return cells[PLACES[len(cells)][0]].strip() if len(cells) in PLACES else ""


def _first_ids(mains: list[File], most: int) -> dict[File, list[str]]:
    ids = {}
    for file in mains:
        ids[file] = [_photo_id(_cells(text)) for _, text in islice(filled_lines(file), most)]
        most -= len(ids[file])
    return ids


def _photos(file: File, first: list[str] | None) -> Records:
    for line, text in islice(filled_lines(file), None if first is None else len(first)):
        cells = _cells(text)
        if len(cells) not in PLACES:
            yield line, "item", Fault(f"has {len(cells)} fields, and should have 25 or 23")
            continue
        id_at, tags_at = PLACES[len(cells)]
        tags = map(_decoded, cells[tags_at].split(","))
        url = cells[tags_at + DOWNLOAD_URL]
        photo = {
            "id": cells[id_at],
            "title": _decoded(cells[tags_at + TITLE]) or None,
            "description": _decoded(cells[tags_at + DESCRIPTION]) or None,
            # The last column is 1 for a video.
            "image_url": url if url.startswith(("http://", "https://")) and cells[-1] != "1" else None,
            "tags": list(filter(None, tags)),
        }
        yield line, "item", photo


def _decoded(text: str) -> str:
    return unquote_plus(text).strip()


def _autotags(file: File, only: set[str] | None) -> Records:
    left = None if only is None else set(only)
    for line, text in filled_lines(file):
        item, *pairs = tab_fields(text)
        if left is not None:
            if not left:
                return
            if item not in left:
                continue
            left.remove(item)
        for pair in filter(str.strip, ",".join(pairs).split(",")):
            name, colon, confidence = pair.rpartition(":")
            record = {"item": item, "autotag": _decoded(name), "confidence": confidence}
            yield line, "item_autotag", record if colon else Fault(f"“{pair}” should be like dune:0.51")
