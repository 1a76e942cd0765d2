import numpy as np
import pytest

from recommender.learning.relevance.navigator import Navigator, Wish, fit_navigator


def navigator_of(genome, evidence=None):
    genome = np.array(genome, np.float16)
    evidence = np.ones(len(genome)) if evidence is None else np.array(evidence)
    return Navigator(
        fit_navigator(genome, np.ones(genome.shape[1]), evidence), genome, np.arange(genome.shape[1])
    )


def similarity(navigator, row):
    return navigator.similarity(navigator.traits_of(navigator.genome[row].astype(np.float32), row))


def test_a_match_moves_every_tag_the_wished_way():
    navigator = navigator_of(np.eye(5))
    more = Wish(np.array([0.9, 0.7, 0.51, 0.2, 0.9]), 0.5, 1)
    less = Wish(np.array([0.1, 0.1, 0.1, 0.1, 0.8]), 0.5, -1)
    fit = navigator.match_scores(np.ones(5), [more, less])
    assert fit[0] > fit[1] > 0
    assert fit[2:].tolist() == [0, 0, 0]


def test_near_the_end_of_the_scale_a_small_move_counts():
    fit = navigator_of(np.eye(2)).match_scores(np.ones(2), [Wish(np.array([0.99, 0.96]), 0.96, 1)])
    assert (fit[0] > 0, fit[1]) == (True, 0)


def test_of_two_equal_matches_the_better_known_comes_first():
    navigator = navigator_of(
        [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]], evidence=[9, 0, 500, 9, 0, 500]
    )
    fit = navigator.match_scores(similarity(navigator, 0), [])
    assert fit[2] > fit[1] > fit[3:].max()


def test_praise_that_comes_with_fame_does_not_make_items_alike():
    # Twenty kinds of praise for the famous half, and four genres.
    famous, genre = np.arange(400) % 2, np.arange(400) // 2 % 4
    navigator = navigator_of(
        0.1 + 0.8 * np.c_[np.tile(famous[:, None], 20), np.eye(4)[genre]], evidence=300 * famous
    )
    found = similarity(navigator, 1)
    assert found[(genre == 0) & (famous == 0)].min() > 0.9 > 0.1 > found[genre != 0].max()


def test_offered_tags_vary_and_do_not_repeat_each_other():
    varied = np.random.default_rng(0).random((60, 3))
    navigator = navigator_of(np.c_[varied, varied[:, 0], np.full(60, 0.9)])
    assert sorted(navigator.worth_changing(np.full(5, 0.5), similarity(navigator, 0), 3)) == [0, 1, 2]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("genome", [[[0.5]], [[0.5, 0.2]], [[0], [0]], [[0.1], [0.9]]])
def test_a_tiny_genome_gives_finite_figures(genome):
    navigator = navigator_of(genome)
    assert np.isfinite(navigator.match_scores(similarity(navigator, 0), [])).all()
