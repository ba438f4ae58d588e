import numpy as np
import pytest

from larp.price.correction import corrected_balanced_error
from larp.price.guarantee import guarantee


def simulate(rng, sizes, error_rates, own_rates, copies):
    """Learners that err at known rates in each class, on rows that come in sets of copies."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    luck = rng.random((len(error_rates), len(truth)))
    shared, own_best = (
        np.where(luck < rates[:, truth], -1, truth).repeat(copies, axis=1)[np.newaxis]
        for rates in (error_rates, own_rates)
    )
    return shared, own_best, truth.repeat(copies), np.arange(len(truth)).repeat(copies)


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize(
    ("sizes", "rates", "copies"),
    [((2000, 2000), (0.5, 0.5), 1), ((3000, 150), (0.02, 0.3), 1), ((300, 300), (0.01, 0.01), 8)],
    ids=["coin tosses", "rare class", "rare errors in groups"],
)
def test_the_guarantee_holds_at_its_rate_and_is_not_empty(sizes, rates, copies, balanced):
    rng = np.random.default_rng(0)
    error_rates = np.outer([1, 1, 0.98, 0.5], rates)
    own_rates = error_rates * 0.8
    weights = np.full(2, 0.5) if balanced else np.divide(sizes, sum(sizes))
    worst, price = (error_rates @ weights).max(), ((error_rates - own_rates) @ weights).mean()

    bounds = [
        guarantee(*simulate(rng, sizes, error_rates, own_rates, copies), balanced=balanced)
        for _ in range(300)
    ]
    assert np.mean([each.worst_risk >= worst and each.price >= price for each in bounds]) >= 0.95
    assert np.mean([each.worst_risk for each in bounds]) < worst + 0.08


def test_hoeffdings_bound_is_the_known_one():
    outputs = (np.arange(1000) % 2).reshape(1, 1, -1)
    bounds = guarantee(outputs, outputs, np.zeros(1000, int), np.arange(1000), balanced=False)
    assert bounds.worst_risk == pytest.approx(0.5 + np.sqrt(np.log(80) / 2000))


def test_a_class_with_two_test_rows_allows_no_guarantee_of_balanced_error():
    rates = np.full((2, 2), 0.1)
    rows = simulate(np.random.default_rng(0), (1000, 2), rates, rates, copies=1)
    assert guarantee(*rows, balanced=True).model_dump() == {"worst_risk": None, "price": None}
    assert guarantee(*rows, balanced=False).worst_risk < 0.2


def test_correcting_for_known_noise_recovers_the_true_balanced_error():
    rng, transitions = np.random.default_rng(0), np.array([[0.9, 0.1], [0.3, 0.7]])
    truth = (rng.random(100_000) < 0.3).astype(int)
    labels = (rng.random(len(truth)) < transitions[truth, 1]).astype(int)
    predicted = truth ^ (rng.random(len(truth)) < np.array([0.05, 0.25])[truth])
    corrected = corrected_balanced_error(predicted[np.newaxis], labels, transitions)
    assert corrected == pytest.approx(0.15, abs=0.01)
