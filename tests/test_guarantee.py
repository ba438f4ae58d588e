import numpy as np
import pytest
from scipy.stats import beta

from larp.price.betting import upper_bound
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
        guarantee(
            *simulate(rng, sizes, error_rates, own_rates, copies),
            balanced=balanced,
            largest_group=copies,
        )
        for _ in range(60)
    ]
    assert np.mean([each.worst_risk >= worst and each.price >= price for each in bounds]) >= 0.95
    assert np.mean([each.worst_risk for each in bounds]) < worst + 0.08


def draw_groups(rng, count, classes, kinds, mixed=False):
    """Each kind of group has a share, a size and an error rate. Own-best models never err."""
    shares, sizes, rates = np.transpose(kinds)
    kind = rng.choice(len(kinds), count, p=shares)
    groups = np.repeat(np.arange(count), sizes[kind].astype(int))
    truth = rng.integers(classes, size=len(groups))
    truth = truth if mixed else truth[groups]
    shared = np.where((rng.random(count) < rates[kind])[groups], -1, truth)
    return shared.reshape(1, 1, -1), truth.reshape(1, 1, -1), truth, groups


def true_risk(kinds):
    shares, sizes, rates = np.transpose(kinds)
    return np.average(rates, weights=shares * sizes)


RARE_AND_HARD = [(0.998, 1, 0.02), (0.002, 50, 1)]


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize(
    ("count", "classes", "kinds", "mixed", "speaks"),
    [
        (600, 2, RARE_AND_HARD, False, 0),
        (6000, 2, RARE_AND_HARD, False, 0.5),
        (2000, 2, [(0.999, 1, 0), (0.001, 30, 1)], True, 0.5),
        (1000, 30, [(0.98, 1, 0.02), (0.02, 5, 1)], False, 0.5),
        (1000, 3, [(0.6, 2, 0.1), (0.3, 6, 0.2), (0.1, 12, 0.5)], True, 0.5),
    ],
    ids=["few groups", "many groups", "often unseen", "many classes", "patients"],
)
def test_the_guarantee_holds_with_uneven_groups(count, classes, kinds, mixed, speaks, balanced):
    rng, held, spoken = np.random.default_rng(0), [], []
    for _ in range(50):
        others = draw_groups(rng, 4 * count, classes, kinds)[-1]
        rows = draw_groups(rng, count, classes, kinds, mixed)
        bounds = guarantee(*rows, balanced=balanced, largest_group=np.bincount(others).max())
        claims = [each for each in (bounds.worst_risk, bounds.price) if each is not None]
        held.append(min(claims, default=1) >= true_risk(kinds))
        spoken.append(bool(claims))
    assert np.mean(held) >= 0.95
    assert np.mean(spoken) >= speaks


@pytest.mark.parametrize("balanced", [True, False])
def test_room_is_left_for_large_groups_that_the_test_rows_missed(balanced):
    rows = draw_groups(np.random.default_rng(0), 3000, 2, [(1, 1, 0)])
    # One draw in twenty misses every group of this kind.
    missed = [(0.999, 1, 0), (0.001, 50, 1)]
    assert guarantee(*rows, balanced=balanced, largest_group=50).worst_risk > true_risk(missed)
    assert guarantee(*rows, balanced=balanced, largest_group=1).worst_risk < 0.003


@pytest.mark.parametrize("balanced", [True, False])
def test_a_large_group_among_the_test_rows_alone_keeps_its_weight(balanced):
    *rows, groups = draw_groups(np.random.default_rng(0), 9000, 2, [(0.999, 1, 0), (0.001, 20, 1)])
    bounds = guarantee(*rows, groups, balanced=balanced, largest_group=1)
    assert bounds.worst_risk > np.mean(rows[0] != rows[2])


@pytest.mark.parametrize("balanced", [True, False])
def test_a_few_copies_cost_little_even_with_many_classes(balanced):
    rows = draw_groups(np.random.default_rng(0), 10_000, 100, [(0.98, 1, 0.1), (0.02, 3, 0.1)])
    assert guarantee(*rows, balanced=balanced, largest_group=3).worst_risk < 0.125


@pytest.mark.parametrize(("errors", "rows"), [(0, 100), (3, 300), (100, 1000), (5000, 10_000)])
def test_a_bound_on_coin_tosses_is_within_twice_the_exact_margin(errors, rows):
    exact = beta.ppf(0.98, errors + 1, rows - errors) - errors / rows
    assert exact < upper_bound(1.0 * (np.arange(rows) < errors), 0.02) - errors / rows < 2 * exact


def test_a_class_with_two_test_rows_allows_no_guarantee_of_balanced_error():
    rates = np.full((2, 2), 0.1)
    rows = simulate(np.random.default_rng(0), (1000, 2), rates, rates, copies=1)
    bounds = guarantee(*rows, balanced=True)
    assert (bounds.worst_risk, bounds.price) == (None, None)
    assert guarantee(*rows, balanced=False).worst_risk < 0.2


def test_correcting_for_known_noise_recovers_the_true_balanced_error():
    rng, transitions = np.random.default_rng(0), np.array([[0.9, 0.1], [0.3, 0.7]])
    truth = (rng.random(100_000) < 0.3).astype(int)
    labels = (rng.random(len(truth)) < transitions[truth, 1]).astype(int)
    predicted = truth ^ (rng.random(len(truth)) < np.array([0.05, 0.25])[truth])
    corrected = corrected_balanced_error(predicted[np.newaxis], labels, transitions)
    assert corrected == pytest.approx(0.15, abs=0.01)
