"""From tables to arrays."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from scipy.sparse import csr_array

ROWS_AT_ONCE = 100_000


def read_numbers(rows: QuerySet, *fields: str) -> np.ndarray:
    """One row of the array for each field, as float64, which holds ids exactly."""
    # Straight from the cursor: building Django's tuples would take most of the time.
    parts = [np.empty((0, len(fields)))]
    with connection.cursor() as cursor:
        cursor.execute(*rows.order_by().values_list(*fields).query.sql_with_params())
        while part := cursor.fetchmany(ROWS_AT_ONCE):
            parts.append(np.array(part, dtype=np.float64))
    return np.concatenate(parts).T


def positions(sorted_ids: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Where each id is among the sorted ones, or -1."""
    if not len(sorted_ids):
        return np.full(len(ids), -1)
    found = np.searchsorted(sorted_ids, ids).clip(max=len(sorted_ids) - 1)
    return np.where(sorted_ids[found] == ids, found, -1)


def sparse_matrix(
    row_ids: np.ndarray, column_ids: np.ndarray, cells: Sequence[np.ndarray] | np.ndarray
) -> csr_array:
    """`cells` is row ids, column ids and values. Those added since the ids were read are left out."""
    rows, columns = positions(row_ids, cells[0]), positions(column_ids, cells[1])
    known = (rows >= 0) & (columns >= 0)
    where = (rows[known].astype(np.int32), columns[known].astype(np.int32))
    return csr_array((cells[2][known].astype(np.float32), where), shape=(len(row_ids), len(column_ids)))


def fingerprint_of(parts: Iterable[Any]) -> str:
    """Of arrays, sparse matrices and lists of text."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, csr_array):
            digest.update(fingerprint_of([part.indptr, part.indices, part.data]).encode())
        else:
            digest.update(part.tobytes() if isinstance(part, np.ndarray) else "\0".join(part).encode())
    return digest.hexdigest()
