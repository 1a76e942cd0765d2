"""YFCC100M: its main file and its autotags, both without a header and with tabs between the fields."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from urllib.parse import unquote_plus

from catalog.formats.base import Options, Reading, Records
from catalog.reading.files import File
from catalog.reading.text import Fault, filled_lines, first_line
from tagsite.errors import Refusal

# By the number of columns: where the id is, and the tags.
PLACES = {25: (1, 10), 23: (0, 8)}
TITLE, DESCRIPTION, DOWNLOAD_URL = -2, -1, 6  # counted from the tags
AUTOTAG_LINE = re.compile(r"\d+\t([^\t,:]+:[\d.]+(,|\s*$))*\s*")


def claim(files: list[File], options: Options) -> Iterator[Reading]:
    tops = {file: first_line(file) for file in files if not file.sheet}
    mains = [file for file, top in tops.items() if _is_photo(top.split("\t"))]
    if options.max_items and not mains:
        raise Refusal("Stopping after a number of items needs a main file of YFCC100M, and there is none.")
    first = _first_ids(mains, options.max_items) if options.max_items else None
    for file, top in tops.items():
        if file in mains:
            yield Reading(file, "YFCC100M photos", partial(_photos, file, first[file] if first else None))
        elif AUTOTAG_LINE.fullmatch(top):
            wanted = {id_ for ids in first.values() for id_ in ids} if first else None
            yield Reading(file, "YFCC100M autotags", partial(_autotags, file, wanted))


def _is_photo(cells: list[str]) -> bool:
    return len(cells) in PLACES and cells[PLACES[len(cells)][0]].strip().isdigit()


def _first_ids(mains: list[File], most: int) -> dict[File, list[str]]:
    ids = {}
    for file in mains:
        rows = (text.split("\t") for _, text in islice(filled_lines(file), most))
        ids[file] = [cells[PLACES[len(cells)][0]].strip() if len(cells) in PLACES else "" for cells in rows]
        most -= len(ids[file])
    return ids


def _photos(file: File, first: list[str] | None) -> Records:
    for line, text in islice(filled_lines(file), None if first is None else len(first)):
        cells = text.split("\t")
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
        item, _, pairs = text.partition("\t")
        if left is not None:
            if not left:
                return
            if item not in left:
                continue
            left.remove(item)
        for pair in filter(str.strip, pairs.split(",")):
            name, colon, confidence = pair.rpartition(":")
            record = {"item": item, "autotag": _decoded(name), "confidence": confidence}
            yield line, "item_autotag", record if colon else Fault(f"“{pair}” should be like dune:0.51")
