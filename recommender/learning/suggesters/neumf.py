"""`gmf` and `mlp` joined in one output unit (He et al. 2017)."""

from recommender.learning.suggesters.neural.params import NeuMFParams
from recommender.learning.suggesters.neural.scoring import Neural


class NeuMF(Neural):
    params_type = NeuMFParams
    reads = ("autotags",)
