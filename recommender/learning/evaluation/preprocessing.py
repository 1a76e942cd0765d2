"""The thesis's preprocessing (its section 3.6), each step of which is an option."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array

from recommender.learning.evaluation.splits import at_most
from recommender.learning.suggesters.base import Corpus
from recommender.learning.suggesters.matrices import column_sizes, most_used, row_sizes

Name = Annotated[str, Field(max_length=255, pattern=r"^[^\x00]*$")]

YEAR = re.compile(r"(18|19|20)[0-9]{2}")
# The thesis names the first two, and gives no list.
CAMERA_BRANDS = ["canon", "nikon", "sony", "olympus", "pentax", "panasonic", "fujifilm", "leica", "kodak"]
THESIS: dict[str, Any] = {
    "drop_repeats": True,
    "drop_years": True,
    "stop_tags": CAMERA_BRANDS,
    "max_tags": 2000,
    "max_autotags": 1000,
    "min_tags": 6,
    "min_autotags": 6,
    "sample": 20_000,
}


def _count(description: str, least: int = 1) -> Any:
    return Field(None, ge=least, le=10**9, description=description)


class Preprocessing(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    thesis_preprocessing: bool = Field(
        False,
        description="Preprocess the run's copy of the data as the thesis does, but for steps that you set.",
    )
    drop_repeats: bool = Field(False, description="Drop an item whose set of tags an earlier item has.")
    drop_years: bool = Field(False, description="Drop tags that are years.")
    stop_tags: list[Name] = Field([], max_length=1000, description="Tags to drop.")
    max_tags: int | None = _count("Keep only this many of the most used tags.")
    max_autotags: int | None = _count("Keep only this many of the most used autotags.", least=0)
    min_tags: int | None = _count("Drop items with fewer tags.", least=0)
    min_autotags: int | None = _count("Drop items with fewer autotags.", least=0)
    sample: int | None = _count("Keep a random sample of this many items.")

    def with_preset(self) -> Self:
        if not self.thesis_preprocessing:
            return self
        unset = [name for name in THESIS if getattr(self, name) == Preprocessing.model_fields[name].default]
        return self.model_copy(update={name: THESIS[name] for name in unset})


def preprocess(
    corpus: Corpus, steps: Preprocessing, seed: int, fold: Callable[[str], str]
) -> tuple[Corpus, np.ndarray]:
    """What is left, and the rows that it came from. `fold` is the same for two spellings of one tag."""
    steps, items = steps.with_preset(), corpus.items
    rows = _first_of_each_set(items.tags) if steps.drop_repeats else np.arange(len(items))
    stopped = {fold(name) for name in steps.stop_tags}
    allowed = np.flatnonzero(
        [
            not (fold(name) in stopped or (steps.drop_years and YEAR.fullmatch(name)))
            for name in corpus.names["tags"]
        ]
    )
    tag_columns = allowed[_capped(items.tags[rows][:, allowed], steps.max_tags)]
    autotag_columns = _capped(items["autotags"][rows], steps.max_autotags)
    items = items.replace(tags=items.tags[:, tag_columns], autotags=items["autotags"][:, autotag_columns])

    has_tags = row_sizes(items.tags) >= (steps.min_tags or 0)
    has_autotags = row_sizes(items["autotags"]) >= (steps.min_autotags or 0)
    rows = rows[(has_tags & has_autotags)[rows]]
    rows = at_most(rows, steps.sample or len(rows), np.random.default_rng(seed))
    kept = {"tags": tag_columns, "autotags": autotag_columns}
    names = {block: [corpus.names[block][n] for n in columns] for block, columns in kept.items()}
    glossary = corpus.glossary
    if glossary:
        glossary = glossary.take(np.append(tag_columns, np.arange(len(corpus.names["tags"]), len(glossary))))
    return Corpus(items.take(rows), {**corpus.names, **names}, glossary), rows


def _first_of_each_set(tags: csr_array) -> np.ndarray:
    tags, first = tags.sorted_indices(), dict[bytes, int]()
    for row in range(tags.shape[0]):
        first.setdefault(tags.indices[tags.indptr[row] : tags.indptr[row + 1]].tobytes(), row)
    return np.fromiter(first.values(), np.int64)


def _capped(matrix: csr_array, limit: int | None) -> np.ndarray:
    used = int(np.count_nonzero(column_sizes(matrix)))
    return most_used(matrix, used if limit is None else min(used, limit))
