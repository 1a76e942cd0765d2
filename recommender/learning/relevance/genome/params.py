"""The parameters of `genome`."""

from typing import Annotated

from pydantic import Field

from recommender.learning.model import Search
from recommender.learning.relevance.base import RelevanceParams
from recommender.learning.relevance.features import Needs
from recommender.learning.relevance.features.encoder import DEFAULT_ENCODER


class GenomeParams(RelevanceParams):
    encoder: str = Field(
        DEFAULT_ENCODER, min_length=1, max_length=500, description="A sentence encoder's name, or its folder."
    )
    use_encoder: bool = Field(True, description="Compare the meanings of tags and texts, with the encoder.")
    use_tags: bool = Field(True, description="Use the tags that people applied.")
    use_details: bool = Field(True, description="Use titles, descriptions, autotags and credits.")
    use_reviews: bool = Field(True, description="Use reviews.")
    use_stars: bool = Field(True, description="Use star ratings.")
    use_other_answers: bool = Field(True, description="Use the answers for this and for like items and tags.")
    unasked_weight: float = Field(
        0.03,
        ge=0,
        le=1,
        description="The weight, against all answers, of random pairs taken as 'not at all'. A survey asks "
        "about likely pairs, so with none, tags seem to apply to items of which little is known.",
    )
    noise: Annotated[float, Search(0.3, 3, log=True)] = Field(
        0.74, ge=0.05, le=100, description="The variance of one answer; more trusts each answer less."
    )
    networks: int = Field(6, ge=1, le=32, description="How many networks' predictions are averaged.")
    hidden: Annotated[int, Search(16, 128, log=True)] = Field(
        64, ge=4, le=512, description="Units in a network's first layer."
    )
    epochs: Annotated[int, Search(4, 30)] = Field(10, ge=1, le=200, description="Passes over the answers.")
    learning_rate: Annotated[float, Search(1e-3, 2e-2, log=True)] = Field(
        4e-3, gt=0, le=0.1, description="AdamW's highest rate."
    )
    weight_decay: Annotated[float, Search(0.02, 3, log=True)] = Field(
        0.5, ge=0, le=10, description="AdamW's pull of the weights towards zero."
    )

    def needs(self) -> Needs:
        return Needs(extended=True, encoder=self.encoder if self.use_encoder else "")

    def uses(self, name: str) -> bool:
        """Whether all the sources of an extended feature are in use."""
        sources, found, _ = name.partition("/")
        return bool(found) and all(getattr(self, f"use_{source}") for source in sources.split("+"))
