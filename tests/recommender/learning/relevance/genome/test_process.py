import numpy as np

from core.progress import Progress
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.genome.process import Process, kernel_factors
from recommender.learning.relevance.tables import values_at


def test_factors_of_full_rank_give_the_kernel():
    vectors = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
    factors = kernel_factors(vectors, np.arange(30), 30).astype(float)
    exact = np.exp(-((vectors[:, None] - vectors) ** 2).sum(axis=2) / 2)
    np.testing.assert_allclose(factors @ factors.T, exact, atol=5e-3)


def test_a_posterior_solves_its_own_answers_and_sees_no_others(monkeypatch):
    monkeypatch.setattr("recommender.learning.relevance.genome.process.TOLERANCE", 1e-5)
    random = np.random.default_rng(0)
    items, tags = (kernel_factors(random.normal(size=(n, 3)), np.arange(n), 4) for n in (12, 6))
    answers = Answers(
        random.integers(12, size=80),
        np.sort(random.integers(5, size=80)),
        random.integers(3, size=80),
        np.ones(80),
    )
    inputs = random.normal(size=(80, 2)).astype(np.float32)
    residuals = random.normal(size=80).astype(np.float32)
    seen = np.c_[np.arange(80) % 4 > 0, np.ones(80, bool)]
    process = Process(answers, inputs, items, tags, 3)

    def fitted(targets, noise):
        posterior = next(process.posteriors(targets, seen, noise, Progress()))
        return (
            values_at(posterior.tables, answers.items, answers.tags).sum(axis=1)
            + values_at(posterior.rater_tables, answers.raters, answers.tags).sum(axis=1)
            + (inputs * posterior.slopes[answers.tags]).sum(axis=1)
        )

    covariance, own = process.covariance(np.eye(80, dtype=np.float32)), seen[:, 0]
    exact = covariance[:, own] @ np.linalg.solve(covariance[own][:, own] + 0.7 * np.eye(60), residuals[own])
    np.testing.assert_allclose(fitted(residuals, 0.7), exact, atol=3e-3)
    np.testing.assert_allclose(fitted(np.where(own, residuals, 50), 0.7), exact, atol=3e-3)
