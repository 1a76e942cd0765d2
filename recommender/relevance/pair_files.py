"""A table of items and tags in, and the same rows out with their predictions."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from core.downloads import unguarded
from core.errors import Refusal, listed
from recommender.relevance.engine import NEW_ITEM, NEW_TAG, RelevanceEngine
from recommender.relevance.listings import rounded
from recommender.relevance.pairs import predict_named
from transfer.formats.columns import Matcher
from transfer.reading.files import File
from transfer.reading.tables import FileTable, find_table
from transfer.reading.text import Fault
from transfer.reading.workbooks import WORKBOOKS, sheets
from transfer.records.kinds import kinds

ROWS_AT_ONCE = 100_000
FIELDS = ("item", "tag", "rater")
NEW_RATER = "new rater"


class PairFile:
    def __init__(self, file: File) -> None:
        if file.plain_name.suffix in WORKBOOKS:
            file = _only_sheet(file)
        table = find_table(file, lambda header: len(_fields(header)))
        if table is None:
            raise Refusal(f"{file} is empty. It needs a header, item,tag or item,tag,rater.")
        self.table: FileTable = table
        fields = _fields(table.header)
        self.place = {field: at for at, field in fields.items()}
        if len(self.place) < len(fields) or not {"item", "tag"} <= set(self.place):
            raise Refusal(
                f"{file} needs one column “item” and one “tag”, and may have one “rater”. "
                f"Its header is {listed(table.header)}."
            )
        self.guesses: Counter[str] = Counter()  # rows that the model knew less about, by reason

    def predicted_rows(self, engine: RelevanceEngine, details: bool) -> Iterator[list]:
        """The header first."""
        added = ["rating", "relevance", *(["disagreement", "basis"] if details else [])]
        yield [f"given_{name}" if name in added else name for name in self.table.header] + added
        remaining = self.table.rows_as_written()
        while batch := list(islice(remaining, ROWS_AT_ONCE)):
            columns = self._predicted(engine, batch)
            yield from ([*row, *more] for (_, row), *more in zip(batch, *columns[: len(added)], strict=True))

    def _predicted(self, engine: RelevanceEngine, batch: list[tuple[int, list[str] | Fault]]) -> list[list]:
        def place_of(at: int) -> str:
            return f"{self.table.file}, line {batch[at][0]}"

        for at, (_, cells) in enumerate(batch):
            if isinstance(cells, Fault):
                raise Refusal(f"{place_of(at)}: {cells}.")
        items, tags, raters = (
            [unguarded(cells[self.place[field]]).strip() for _, cells in batch] if field in self.place else []
            for field in FIELDS
        )
        found = predict_named(engine, items, tags, raters or [""] * len(batch), place_of)
        self.guesses.update(basis for basis in found.bases if basis in (NEW_ITEM, NEW_TAG))
        self.guesses[NEW_RATER] += sum(map(bool, raters)) - int(found.personalised.sum())
        figures = (found.prediction.rating, found.prediction.relevance, found.prediction.disagreement)
        return [*(rounded(values, len(batch)) for values in figures), found.bases]


def _fields(header: list[str]) -> dict[int, str]:
    """The columns go by the same names as in a file of survey answers."""
    match = Matcher({}).as_kind(header, kinds()["answer"])
    return {at: field for at, field in match.fields.items() if field in FIELDS}


def _only_sheet(workbook: File) -> File:
    if len(found := sheets(workbook)) != 1:
        raise Refusal(
            f"{workbook} has {len(found)} sheets. Save the one with the pairs as a file of its own."
        )
    return found[0]
