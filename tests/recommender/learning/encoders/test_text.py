import numpy as np
import pytest

from recommender.learning.encoders.text import MOST_PASSAGES, TextEncoder
from tests.encoders import write_tiny_encoder


@pytest.fixture
def encoder(tmp_path):
    return TextEncoder.open(write_tiny_encoder(tmp_path))


def test_vectors_have_unit_length_and_empty_texts_have_none(encoder):
    vectors = encoder.encode(["dog", "", " \n", "half a pair \ud83d"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 0, 0, 1], atol=1e-5)
    assert encoder.encode([]).shape == (0, encoder.width)


def test_a_long_text_is_read_to_its_end(encoder):
    text = "cat " * 500 + "dog " * 1500
    passages = encoder.cut(text)
    assert sum(len(passage) - 2 for passage in passages) == 2000
    assert max(map(len, passages)) <= 128
    assert {(passage[0], passage[-1]) for passage in passages} == {(0, 1)}
    whole, cat, dog = encoder.encode([text, "cat", "dog"])
    assert whole @ dog > whole @ cat > 0.1
    np.testing.assert_allclose(encoder.passages(text)[[0, -1]], [cat, dog], atol=1e-5)


def test_an_endless_text_is_sampled_from_start_to_end(encoder):
    passages = encoder.passages("cat " * 60_000 + "dog " * 200)
    assert len(passages) == MOST_PASSAGES
    np.testing.assert_allclose(passages[[0, -1]], encoder.encode(["cat", "dog"]), atol=1e-5)
