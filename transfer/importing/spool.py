"""Holds checked records on disk until they are written, so that memory stays flat."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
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
