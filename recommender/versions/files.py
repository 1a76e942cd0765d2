"""A model version's file: safetensors, with a format number and no pickle, in Django's storage."""

import hashlib
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.errors import NotReady
from recommender.learning.model import Arrays, nest, unnest
from recommender.learning.registry import MODELS
from recommender.models import ModelVersion
from runs.ownership import site_mark

FORMAT = 1
FOLDER = "models"


@dataclass(frozen=True)
class Trained:
    model: Any
    context: Arrays  # what the model's rows and columns stand for, and whatever else serving needs


class Unreadable(NotReady):
    pass


def to_bytes(state: Arrays) -> bytes:
    return safetensors.numpy.save({key: np.require(array, requirements="C") for key, array in state.items()})


def write(trained: Trained, version: ModelVersion) -> None:
    """Stores the file, and fills in the unsaved version's `file`, `digest` and `size`."""
    state = {
        "format": np.array([FORMAT]),
        **nest("model", trained.model.save()),
        **nest("context", trained.context),
    }
    content = to_bytes(state)
    version.file = f"{FOLDER}/{version.model}-{site_mark()}-{uuid.uuid4().hex}.safetensors"
    version.digest, version.size = hashlib.sha256(content).hexdigest(), len(content)
    default_storage.save(version.file, ContentFile(content))


def read(version: ModelVersion) -> Trained:
    try:
        with default_storage.open(version.file) as file:
            content = file.read()
    except Exception as error:  # each storage has its own errors
        raise Unreadable(f"The file of {version} cannot be read. Train it again.") from error
    if hashlib.sha256(content).hexdigest() != version.digest:
        raise Unreadable(f"The file of {version} is damaged. Train it again.")
    state = safetensors.numpy.load(content)
    if state["format"][0] > FORMAT:
        raise Unreadable(f"{version} was made by a newer tagsite. Upgrade, or train it again.")
    return Trained(MODELS[version.model].model_class().load(unnest("model", state)), unnest("context", state))
