"""Holds checked records on disk until they are written, so that memory stays flat."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

# An item's records stay in one batch, where repeats can be settled, unless they are a great many.
BATCH_RECORDS, MOST_RECORDS = 4000, 20_000
BATCH_BYTES = 4 * 2**20

Entry = tuple[str, int, int, bytes]  # the item's id or "", the file's number, the line, the record as JSON


class Spool:
    def __init__(self) -> None:
        # SQLite deletes a database with no name, even if the process is killed.
        self.db = sqlite3.connect("")
        self.db.executescript("PRAGMA journal_mode=OFF; PRAGMA cache_size=-32768")
        self.counts = Counter[str]()
        self.add("item", [])

    def close(self) -> None:
        self.db.close()

    def add(self, kind: str, entries: list[Entry]) -> None:
        self.db.execute(f"CREATE TABLE IF NOT EXISTS {kind} (item TEXT, file INT, line INT, record BLOB)")
        self.db.executemany(f"INSERT INTO {kind} VALUES (?, ?, ?, ?)", entries)
        self.counts[kind] += len(entries)

    def index(self) -> None:
        """Call it once, when all is added."""
        for kind in self.counts:
            self.db.execute(f"CREATE INDEX {kind}_by_item ON {kind} (item)")

    def items_not_given(self, kind: str) -> Iterator[list[str]]:
        """The ids that records of this kind name, and for which there is no item record."""
        self.db.execute("DROP TABLE IF EXISTS absent")
        self.db.execute(
            f"CREATE TABLE absent AS SELECT DISTINCT item FROM {kind} "
            "WHERE item != '' AND item NOT IN (SELECT item FROM item)"
        )
        with closing(self.db.execute("SELECT item FROM absent")) as found:
            while rows := found.fetchmany(BATCH_RECORDS):
                yield [item for (item,) in rows]

    def remove(self, kind: str, item: str) -> list[tuple[int, int]]:
        """Returns the files and lines that the records came from."""
        places = self.db.execute(f"SELECT DISTINCT file, line FROM {kind} WHERE item = ?", [item]).fetchall()
        self.counts[kind] -= self.db.execute(f"DELETE FROM {kind} WHERE item = ?", [item]).rowcount
        return places

    def rename(self, kind: str, item: str, to: str) -> None:
        changed = "CAST(json_set(CAST(record AS TEXT), '$.item', ?1) AS BLOB)"
        self.db.execute(f"UPDATE {kind} SET item = ?1, record = {changed} WHERE item = ?2", [to, item])

    def titles(self) -> Iterator[tuple[str, str]]:
        """Each item's id and title."""
        title = "CAST(json_extract(CAST(record AS TEXT), '$.title') AS TEXT)"
        return self.db.execute(f"SELECT item, {title} AS title FROM item WHERE title NOT NULL")

    def repeated_items(self) -> Iterator[tuple[str, int, int, int, bytes]]:
        """Id, row, file, line and record, where an id has several and this one has a title or `extra`."""
        return self.db.execute(
            "SELECT item, rowid, file, line, record FROM item "
            "WHERE item IN (SELECT item FROM item GROUP BY item HAVING count(*) > 1) "
            "AND (instr(record, ?) OR instr(record, ?)) ORDER BY item, rowid",
            [b'"title":', b'"extra":'],
        )

    def replace_item(self, row: int, record: bytes) -> None:
        self.db.execute("UPDATE item SET record = ? WHERE rowid = ?", [record, row])

    def ids(self, kinds: Iterable[str]) -> Iterator[list[str]]:
        """Those that records of these kinds name, once each."""
        found = self.db.execute(" UNION ".join(f"SELECT DISTINCT item FROM {kind}" for kind in kinds))
        while rows := found.fetchmany(BATCH_RECORDS):
            yield [item for (item,) in rows]

    def records_of(self, kind: str, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        among = "SELECT value FROM json_each(?)"
        query = f"SELECT item, record FROM {kind} WHERE item IN ({among}) ORDER BY rowid"
        return self.db.execute(query, [json.dumps(list(ids))])

    def first(self, kind: str, file: int, most: int) -> list[tuple[int, bytes]]:
        """A file's first records, each with its line."""
        return self.db.execute(
            f"SELECT line, record FROM {kind} WHERE file = ? LIMIT ?", [file, most]
        ).fetchall()

    def batches(self, kind: str) -> Iterator[list[bytes]]:
        """Items come in the order of their first mention."""
        self.db.execute(f"CREATE TABLE {kind}_order (first INTEGER PRIMARY KEY, item TEXT)")
        self.db.execute(f"INSERT INTO {kind}_order SELECT min(rowid), item FROM {kind} GROUP BY item")
        rows = self.db.execute(
            f"SELECT first, record FROM {kind}_order CROSS JOIN {kind} USING (item) "
            f"ORDER BY first, {kind}.rowid"
        )
        batch: list[bytes] = []
        size, last = 0, None
        for first, record in rows:
            if size >= BATCH_BYTES or len(batch) >= (MOST_RECORDS if first == last else BATCH_RECORDS):
                yield batch
                batch, size = [], 0
            batch.append(record)
            size, last = size + len(record), first
        if batch:
            yield batch
