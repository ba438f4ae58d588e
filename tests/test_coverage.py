"""Learners that differ only by seed have no price, and the interval must say so."""

import numpy as np

from larp.price.choice import choose
from larp.price.comparison import Comparison
from larp.price.risks import error, plain

STUDIES, SEEDS, LEARNERS, ROWS = 200, 5, 3, 300
CUTS = np.array([0, 0.02, 0.05, 0.1])


def draw(rng, rows):
    labels = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 3)) + labels[:, np.newaxis], labels


def fit_and_predict(rng, features, labels, queries):
    """Nearest class mean on a random handful of rows: cheap, and as seed-dependent as any CNN."""
    means = [rng.choice(features[labels == label], 6).mean(axis=0) for label in (0, 1)]
    return ((queries - sum(means) / 2) @ (means[1] - means[0]) > 0).astype(int)


def simulate_study(rng):
    test, truth = draw(rng, ROWS)
    refitted, lucky = [], []
    for _ in range(SEEDS):
        (features, labels), (validation, validation_truth) = draw(rng, ROWS), draw(rng, ROWS)
        subsets = [(features[start:], labels[start:]) for start in (CUTS * ROWS).astype(int)]
        queries = np.vstack([validation, test])
        grid = np.array(
            [[fit_and_predict(rng, *rows, queries) for rows in subsets] for _ in range(LEARNERS)]
        )
        choice = choose(plain(error, grid[..., :ROWS], validation_truth), CUTS, "worst")
        for learner, own_best in enumerate(choice.own_best):
            finalists = [0, choice.shared, own_best]
            fresh = {cut: fit_and_predict(rng, *subsets[cut], test) for cut in set(finalists)}
            refitted.append([fresh[cut] for cut in finalists])
            lucky.append(grid[learner, finalists, ROWS:])
    shape, groups = (SEEDS, LEARNERS, 3, ROWS), np.arange(ROWS)
    return [
        Comparison.measure(np.reshape(outputs, shape), truth, groups, error).price()
        for outputs in (refitted, lucky)
    ]


def test_the_interval_covers_zero_at_its_stated_rate_thanks_to_the_refit():
    rng = np.random.default_rng(0)
    honest, without_refit = zip(*(simulate_study(rng) for _ in range(STUDIES)), strict=True)

    assert 0.93 <= np.mean([price.low <= 0 <= price.high for price in honest]) <= 0.99
    assert abs(np.mean([price.mean for price in honest])) < 0.002
    assert np.mean([price.mean for price in without_refit]) > 0.005
