from typing import Any

from recommender.experiments.protocol import Protocol
from recommender.experiments.relevance.protocol import PROTOCOL as RELEVANCE
from recommender.experiments.suggestion.protocol import PROTOCOL as SUGGESTION
from recommender.families import family_of


def protocol_of(model: str) -> Protocol[Any]:
    protocols: list[Protocol[Any]] = [SUGGESTION, RELEVANCE]
    return next(protocol for protocol in protocols if protocol.family is family_of(model))
