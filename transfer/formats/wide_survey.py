"""A survey tool's table, with a row for each person and a column for each question."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice

from core.errors import Refusal, listed
from transfer.formats.base import DISCARD, ImportOptions, Reading, Records
from transfer.formats.cells import parser
from transfer.formats.columns import TAG_FIELDS, Match, Matcher, by_key
from transfer.reading.files import File
from transfer.reading.tables import FileTable, column_key, find_table
from transfer.reading.text import Fault
from transfer.records.kinds import kinds

EXAMPLE = "{item} [{tag}]"
RESPONSE_IDS = ("responseid", "emailaddress", "email", "id")
SURVEY_COLUMNS = {"timestamp", "startdate", "starttime", "completiontime", "submittedat", "responseid"}
SCORE = re.compile(r"([1-5]|-1)(?:[.,]0|\s*[-–=:.)(]\s*[^\d\s].*|\s+[^\W\d].*)?|not sure", re.IGNORECASE)
LONGEST_QUESTION, MOST_WILDCARDS = 300, 1


def seems_one(names: Sequence[str], top: list[list[str]], match: Match) -> bool:
    """It has no tags, something about a respondent, and several columns of scores."""
    if not match.missing and (match.kind.name != "item" or TAG_FIELDS & {*match.used.values()}):
        return False
    has_people = _rater_at(names, {}, ()) is not None or not SURVEY_COLUMNS.isdisjoint(map(column_key, names))
    return has_people and len([at for at in _scored(top) if at not in match.used]) > 1


def _scored(top: list[list[str]]) -> list[int]:
    rows = top[2:] if len(top) > 2 and _is_about_columns(top[1]) else top
    columns = ([cell for cell in map(str.strip, column) if cell] for column in zip(*rows, strict=True))
    return [at for at, cells in enumerate(columns) if cells and all(map(SCORE.fullmatch, cells))]


def _is_about_columns(cells: Sequence[str]) -> bool:
    """Qualtrics has three rows on top: codes, the questions in words, and this one."""
    return cells[0].startswith('{"ImportId"')


def advice(names: Sequence[str], top: list[list[str]], pattern: str | None) -> str:
    if pattern:
        return f"none of the columns {listed(names)} fits “{pattern}”"
    wording = top[0] if len(top) > 2 and _is_about_columns(top[1]) else names
    return (
        f"it seems to have a row for each person and a column for each question, such as "
        f"“{wording[_scored(top)[-1]][:100]}”. Say where such a name has the item and the tag, "
        f"as in “{EXAMPLE}” (--questions)"
    )


def _compiled(pattern: str) -> re.Pattern[str]:
    if pattern.count("{item}") != 1 or pattern.count("{tag}") != 1 or pattern.count("*") > MOST_WILDCARDS:
        raise Refusal(
            f"A question's pattern has {{item}} and {{tag}} once each, and at most one *: “{EXAMPLE}”."
        )
    parts = {"{item}": "(?P<item>.+)", "{tag}": "(?P<tag>.+?)", "*": ".*?"}
    pieces = re.split(r"(\{item\}|\{tag\}|\*)", " ".join(pattern.split()))
    return re.compile("".join(parts.get(piece) or re.escape(piece) for piece in pieces))


def read(file: File, pattern: str, options: ImportOptions) -> Reading | None:
    """None if no column fits the pattern."""
    question, said = _compiled(pattern), by_key(options.columns_of(file))

    def questions(header: list[str]) -> dict[int, re.Match[str]]:
        names = {at: " ".join(name.split()) for at, name in enumerate(header) if column_key(name) not in said}
        short = ((at, name) for at, name in names.items() if len(name) <= LONGEST_QUESTION)
        return {at: found for at, name in short if (found := question.fullmatch(name))}

    table = find_table(file, lambda header: 2 * len(questions(header)))
    if table is None or not (asked := questions(table.header)):
        return None
    names, rater_at = table.header, _rater_at(table.header, said, RESPONSE_IDS)
    reading = Reading(file, f"a survey with a row for each person and {len(asked):,} questions ({table})")
    reading.asks_for, reading.names_items_by_title = "questions", True
    top = [cells for _, cells in islice(table.rows(), 3) if not isinstance(cells, Fault)]
    for at, name in enumerate(names):
        reading.columns[name] = "rater" if at == rater_at else "score" if at in asked else DISCARD
        reading.examples[name] = [cells[at] for cells in top]
    if rater_at is None:
        reading.summary = "no column tells the people apart. Say which one is the “rater” (--column)"
        return reading
    if lost := [name for name, field in reading.columns.items() if name and not field]:
        reading.warnings.append(f"Columns not read or kept, as they are not about items: {listed(lost)}.")
    reading.records = partial(_records, table, rater_at, asked)
    return reading


def _rater_at(names: Sequence[str], said: dict[str, str], others: Sequence[str]) -> int | None:
    keys = [column_key(name) for name in names]
    fields = Matcher(said).as_kind(names, kinds()["answer"]).fields
    places = [at for at, field in fields.items() if field == "rater"]
    return next(iter(places + [keys.index(key) for key in others if key in keys and key not in said]), None)


def _records(table: FileTable, rater_at: int, asked: dict[int, re.Match[str]]) -> Records:
    rater_in = parser(kinds()["answer"], "rater")
    lines: dict[str, int] = {}
    for line, cells in table.rows():
        if isinstance(cells, Fault):
            yield line, "answer", cells
        elif not _is_about_columns(cells):
            try:
                rater = rater_in(cells[rater_at])
                if rater and lines.setdefault(rater, line) != line:
                    raise ValueError(f"“{rater}” also answered on line {lines[rater]}")
            except ValueError as error:
                yield line, "answer", Fault(f"{table.header[rater_at]}: {error}")
                continue
            for at, question in asked.items():
                if cell := cells[at].strip():
                    score = (found := SCORE.fullmatch(cell)) and found[1]  # as in “4 - fits well”
                    yield line, "answer", {"rater": rater, **question.groupdict(), "score": score or cell}
