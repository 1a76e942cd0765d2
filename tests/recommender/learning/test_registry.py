"""What holds for every registered model, of either family."""

import subprocess
import sys

import pytest
from pydantic import ValidationError

from recommender.learning.model import Search
from recommender.learning.registry import MODELS


@pytest.mark.parametrize("name", MODELS)
def test_parameters_are_described_and_bounded(name):
    params_type = MODELS[name].model_class().params_type
    for key, field in params_type.model_fields.items():
        assert field.description, key
        for absurd in (-(10**12), 10**12):
            with pytest.raises(ValidationError):
                params_type(**{key: absurd})
        for search in (mark for mark in field.metadata if isinstance(mark, Search)):
            for end in (search.low, search.high):
                assert getattr(params_type(**{key: end}), key) == end


def test_importing_a_model_loads_no_heavy_library():
    code = (
        "import sys; from recommender.learning.registry import MODELS\n"
        "for entry in MODELS.values(): entry.model_class()\n"
        "print(*{'torch', 'implicit', 'sklearn'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
