"""Features from the tags that people applied."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.extended.builder import NEAREST, Builder
from recommender.learning.relevance.features.paper import PaperFeatures
from recommender.learning.relevance.tables import Table
from recommender.learning.relevance.vectors import binary, most_held, strongest

MOST_PREDICTORS, RIDGE = 2500, 100


def add_tags(builder: Builder, evidence: Evidence, paper: PaperFeatures) -> None:
    applied, tags = builder.applied, builder.tags
    carried = binary(applied)
    holders = carried.sum(axis=0)
    together = csr_array(carried.T @ carried)
    together = together - diags_array(together.diagonal())
    damped = (holders + 3) ** -0.5
    # For each tag: the chance of it given another tag, and its cosine with that other.
    given = strongest(lambda rows: together[rows].toarray() / (holders + 5), tags, NEAREST)
    alike = strongest(lambda rows: together[rows].toarray() * damped * damped[rows, None], tags, NEAREST)
    builder.tables |= {
        "tags/applied": paper.tables["tag_applied"],
        "tags/lsi": paper.tables["tag_lsi_sim"],
        "tags/count": Table.of_sparse(applied),
        "tags/ridge": ridge(applied, applied, inputs_are_tags=True),
        "tags/implied": Table.product(applied, given.power(2)),
        "tags/companions": Table.product(builder.distinctive, alike),
    }
    builder.of_items("tags/item_tags", np.log1p(carried.sum(axis=1)))
    builder.of_items("tags/item_total", np.log1p(evidence.applications.sum(axis=1)))
    builder.of_tags("tags/tag_items", np.log1p(holders))
    builder.of_tags("tags/tag_repeats", np.log((evidence.applications.sum(axis=0) + 1) / (holders + 1)))
    builder.sparse_view("tags", "tags", builder.distinctive)


def ridge(applied: csr_array, inputs: csr_array, inputs_are_tags: bool = False) -> Table:
    """Each tag regressed on the commonest inputs (EASE), in units of the tag's own spread."""
    items, tags = applied.shape
    used = most_held(inputs, MOST_PREDICTORS)
    inputs = inputs[:, used].astype(np.float32)
    gram = (inputs.T @ inputs).toarray()
    inverse = np.linalg.inv(gram + RIDGE * np.eye(len(used), dtype=np.float32))
    together = csr_array(applied.T @ inputs)

    def weights_of(some_tags: np.ndarray) -> np.ndarray:
        weights = together[some_tags] @ inverse
        if inputs_are_tags:
            # No tag may predict itself. Its row of the inverse gives its regression on all the others.
            rows, own = np.nonzero(some_tags[:, None] == used)
            weights[rows] = -inverse[own] / inverse[own, own][:, None]
        return weights

    weights = strongest(weights_of, tags, 2 * NEAREST)
    spread = np.sqrt((weights * (weights @ gram)).sum(axis=1) / items)
    return Table.product(inputs, csr_array(weights * (1 / (spread + 1e-3))[:, None]))
