"""Generalised matrix factorisation: a weighted product of an item's vector and a tag's."""

from recommender.learning.suggesters.neural.params import GMFParams
from recommender.learning.suggesters.neural.scoring import Neural


class GMF(Neural):
    params_type = GMFParams
