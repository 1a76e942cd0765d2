import subprocess
import sys

import huggingface_hub.constants
import numpy as np
import pytest

from core.progress import Progress
from recommender.learning.encoders.converting import converted
from recommender.learning.encoders.hub import ENGLISH, EncoderUnavailable, locate
from recommender.learning.encoders.text import TextEncoder

TEXTS = ["bread", "How do I bake a crusty loaf in a Dutch oven?", "Tax law in the Netherlands. " * 15]


@pytest.fixture(autouse=True)
def own_assets(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))


@pytest.mark.slow
def test_the_converted_encoder_agrees_with_the_published_one_and_needs_no_torch():
    from recommender.learning.encoders.network import TorchNetwork

    path = converted(ENGLISH, Progress())
    encoder, network = TextEncoder.open(path), TorchNetwork(locate(ENGLISH).path, "cpu")
    published, ours = network.published.encode(TEXTS), encoder.encode(TEXTS)
    assert (ours * published).sum(axis=1).min() > 0.97
    np.testing.assert_array_equal(ours[1], encoder.encode(TEXTS[1:2])[0])
    np.testing.assert_allclose(encoder.encode(TEXTS * 2, network.run)[3:], published, atol=1e-4)

    script = f"""import sys, pathlib, recommender.learning.encoders.text as text
text.TextEncoder.open(pathlib.Path("{path}")).encode(["bread"])
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_file_that_is_no_encoder_is_refused(tmp_path):
    (tmp_path / "notes.onnx").write_text("not a model")
    with pytest.raises(EncoderUnavailable, match=r"notes\.onnx"):
        converted(str(tmp_path / "notes.onnx"), Progress())
