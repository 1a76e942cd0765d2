"""A multilayer perceptron over an item's vector, its autotags and a tag's vector."""

from recommender.learning.suggesters.neural.params import MLPParams
from recommender.learning.suggesters.neural.scoring import Neural


class MLP(Neural):
    params_type = MLPParams
    reads = ("autotags",)
