"""Every model, by name. A model's module is imported only when it is used."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Entry:
    path: str
    summary: str
    queue: str = "default"

    def model_class(self) -> Any:
        return resolve_name(f"recommender.learning.{self.path}")


# Strongest first: a collection answers with the first one that has been trained.
SUGGESTERS = {
    "blend": Entry("suggesters.blend:Blend", "Several models and a reranker, with calibrated scores"),
    "linear": Entry("suggesters.linear:Linear", "Denoising ridge regression; trains in a moment"),
    "neumf": Entry("suggesters.neural:NeuMF", "The thesis's gmf and mlp, joined", queue="gpu"),
    "mlp": Entry("suggesters.neural:MLP", "The thesis's multilayer perceptron", queue="gpu"),
    "hybrid": Entry("suggesters.hybrid:Hybrid", "The thesis's baseline: als and bayes together"),
    "gmf": Entry("suggesters.neural:GMF", "The thesis's generalised matrix factorisation", queue="gpu"),
    "als": Entry("suggesters.als:ALS", "Matrix factorisation of user-tags"),
    "bayes": Entry("suggesters.bayes:Bayes", "Naive Bayes from autotags"),
    "popular": Entry("suggesters.popular:Popular", "The most used tags, whatever the item"),
}

RELEVANCE_MODELS = {
    "genome": Entry("relevance.genome:Genome", "The distribution of answers, from text, tags and raters"),
    "tagdl": Entry("relevance.tagdl:TagDL", "The paper's neural network", queue="gpu"),
    "vig": Entry("relevance.vig:Vig", "Multilevel regression, as in the first tag genome"),
    "average": Entry("relevance.average:Average", "The mean answer, whatever the pair"),
}

MODELS = SUGGESTERS | RELEVANCE_MODELS
