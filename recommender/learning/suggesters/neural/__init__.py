"""The thesis's three networks, which differ only in their parameters."""

from typing import Self

from core.progress import Progress
from recommender.learning.suggesters.base import Corpus, DenseSuggester
from recommender.learning.suggesters.neural.params import GMFParams, MLPParams, NeuMFParams, NeuralParams
from recommender.learning.suggesters.neural.scoring import TrainedNetwork


class Neural(TrainedNetwork, DenseSuggester):
    @classmethod
    def fit(cls, corpus: Corpus, params: NeuralParams, progress: Progress) -> Self:
        from recommender.learning.suggesters.neural.training import train  # serving needs no torch

        return cls.load(train(corpus.items, params, progress).save())


class GMF(Neural):
    """Generalised matrix factorisation: a weighted product of an item's vector and a tag's."""

    params_type = GMFParams


class MLP(Neural):
    """A multilayer perceptron over an item's vector, its autotags and a tag's vector."""

    params_type = MLPParams
    reads = ("autotags",)


class NeuMF(Neural):
    """`gmf` and `mlp` joined in one output unit (He et al. 2017)."""

    params_type = NeuMFParams
    reads = ("autotags",)
