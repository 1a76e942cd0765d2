"""Stored models must keep opening, and keep their answers.

Each file in `stored/` holds the state of a tiny model of made-up data, and what `answers_of` gave when it was
saved. If a change fails here, make `load` read the older state too; do not save the file anew.
"""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from recommender.learning.model import unnest
from recommender.learning.registry import MODELS
from recommender.learning.suggesters.base import Items, Suggester

FILES = sorted((Path(__file__).parent / "stored").glob("*.safetensors"))


def answers_of(model):
    """Every model was trained on 6 tags; suggesters also on 3 autotags, and the others on 12 items."""
    if isinstance(model, Suggester):
        tags, autotags = (csr_array(np.tri(7, width, -1, dtype=np.float32)) for width in (6, 3))
        return model.score(Items(tags, autotags=autotags, texts=[""] * 7))
    items, tags, raters = np.mgrid[-1:12, -1:6, -1:1].reshape(3, -1)
    return model.predict(items, tags, raters).relevance


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_stored_model_answers_as_it_did(file):
    state = load_file(file)
    model = MODELS[file.stem].model_class().load(unnest("model", state))
    np.testing.assert_allclose(answers_of(model), state["answers"], atol=1e-4)
