import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, softmax
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from larp.corruptions.base import corrupt_in_turn
from larp.corruptions.imbalance import Imbalance
from larp.corruptions.label_noise import Flip
from larp.errors import LarpError
from larp.prefilters.fsr import FSR
from larp.prefilters.reweighter import Reweighter
from larp.reweighting import BAD, GOOD, Reweighting, features_of, overview, queue
from larp.reweighting.coclustering import cocluster
from larp.reweighting.graph import STEP, Graph
from larp.reweighting.overview import EPSILON, discretise
from larp.reweighting.solver import Objective, minimise, project


@pytest.fixture(scope="module")
def noisy(digits):
    return Flip(rate=0.2).corrupt(digits, np.random.default_rng(0))


@pytest.fixture(scope="module")
def state(noisy):
    return Reweighter().reweighting(noisy.rows, None, seed=0)


def weight_of(state, rows):
    return np.array([state.validation_weights[state.validation == row].item() for row in rows])


def test_the_graph_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    hidden, labels = rng.normal(size=(30, 5)), rng.integers(4, size=30)
    inputs, layer = np.c_[hidden, np.ones(30)], rng.normal(size=6 * 4)
    validation, training = np.arange(6), np.arange(6, 30)

    def losses(layer):
        return -log_softmax(inputs @ layer.reshape(6, 4), axis=1)[np.arange(30), labels]

    gradients = approx_fprime(layer, losses, 1e-7)[training]

    def validation_losses_after_a_step(weights):
        return losses(layer - STEP * weights @ gradients)[validation]

    expected = -approx_fprime(np.zeros(24), validation_losses_after_a_step, 1e-7)
    graph = Graph.of(hidden, softmax(inputs @ layer.reshape(6, 4), axis=1), labels)
    assert graph.edges(validation, training) == pytest.approx(expected, abs=1e-5)
    weights = rng.random(6)
    assert graph.spread(validation, weights)[6:] == pytest.approx(weights @ expected, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 8], ids=["balance floored", "balance not floored"])
def test_the_objective_agrees_with_its_gradient(classes):
    rng = np.random.default_rng(0)
    objective = Objective(rng.normal(size=(5, 24)), rng.normal(size=24), np.arange(24) % classes)
    weights = rng.random(5)
    expected = approx_fprime(weights, lambda weights: objective(weights)[0], 1e-7)
    assert objective(weights)[1] == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 10_000), st.integers(1, 30))
def test_a_projection_is_the_nearest_point_within_the_bounds(seed, size):
    rng = np.random.default_rng(seed)
    point, inside = rng.normal(size=size), rng.dirichlet(np.ones(size))
    lowest = inside * rng.choice([0, 0.5, 1], size)
    highest = inside * rng.choice([1, 2, 50], size)
    nearest = project(point, lowest, highest)
    assert nearest.sum() == pytest.approx(1)
    assert ((lowest <= nearest) & (nearest <= highest)).all()
    assert (point - nearest) @ (inside - nearest) <= 1e-9


def test_the_solver_silences_a_validation_row_that_helps_bad_rows():
    edges = np.array([[3.0, -3], [-3, 3]])
    objective = Objective(edges, emphasis=np.array([0.5, -0.5]), classes=np.array([0, -1]))
    start, lowest, highest = np.full(2, 0.5), np.zeros(2), np.ones(2)
    assert minimise(objective, start, lowest, highest) == pytest.approx([1, 0])
    assert minimise(objective, start, np.array([0, 0.2]), highest) == pytest.approx([0.8, 0.2])


def test_the_solver_balances_the_classes():
    objective = Objective(np.diag([1.0, 4]), emphasis=np.zeros(2), classes=np.arange(2))
    weights = minimise(objective, np.full(2, 0.5), np.zeros(2), np.ones(2))
    assert weights == pytest.approx([0.8, 0.2], abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_raising_and_lowering_are_honoured(state, seed):
    rng = np.random.default_rng(seed)
    rows, steps = rng.choice(state.validation, 40, replace=False), rng.choice([-3, -1, 1, 2], 40)
    solved = state.nudge(dict(zip(rows, steps, strict=True))).solve()
    ratios = weight_of(solved, rows) / weight_of(state, rows)
    assert (ratios[steps > 0] >= 1.1 ** steps[steps > 0] - 1e-9).all()
    assert (ratios[steps < 0] <= 0.9 ** -steps[steps < 0] + 1e-9).all()
    assert solved.validation_weights.sum() == pytest.approx(1)
    assert (solved.validation_weights > 0).all()


def test_a_raise_may_take_nearly_all_the_weight(state):
    row = state.validation[state.validation_weights.argmax()]
    steps = int(-np.log(state.validation_weights.max()) / np.log(1.1))
    solved = state.nudge({row: steps}).solve()
    assert weight_of(solved, [row]) > 0.9
    assert solved.validation_weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.nudge(dict.fromkeys(state.validation, 1)), "would need 110.0%"),
        (lambda state: state.nudge(dict.fromkeys(state.validation, -1)), "to 90.0% in all"),
        (lambda state: state.nudge({state.validation[0]: 10**6}), "Raise fewer"),
        (lambda state: state.nudge({state.anchors.argmin(): 1}), "Promote it first"),
        (lambda state: state.mark(state.validation, BAD), "no validation row"),
        (lambda state: state.mark([-1], BAD), "no row -1"),
        (lambda state: state.mark([0], 2), "GOOD, BAD or 0"),
        (lambda state: state.mark(state.scores > 0, GOOD), "by its position"),
        (lambda state: state.relabel([0], [10]), "no class 10"),
        (lambda state: state.relabel([0, 1, 2], [3, 4]), "3 rows, but 2 labels"),
        (lambda state: overview(state, epsilon=0), "above 0"),
        (lambda state: overview(state, training=np.arange(0)), "no rows"),
    ],
)
def test_impossible_changes_are_refused(state, change, message):
    with pytest.raises(LarpError, match=message):
        change(state)


def planted(rng, rows, columns, shape):
    """Each block has its own chances of −1, 0 and +1."""
    chances = rng.dirichlet(np.ones(3), shape).cumsum(axis=-1)
    by_row, by_column = rng.integers(shape[0], size=rows), rng.integers(shape[1], size=columns)
    signs = (rng.random((rows, columns, 1)) > chances[by_row][:, by_column, :2]).sum(axis=-1) - 1
    return signs.astype(np.int8), by_row, by_column


@pytest.mark.parametrize(("shape", "columns"), [((1, 1), 500), ((3, 4), 500), ((6, 8), 4000)])
@pytest.mark.parametrize("seed", range(3))
def test_coclustering_recovers_planted_blocks_and_their_number(shape, columns, seed):
    signs, *truths = planted(np.random.default_rng(seed), 200, columns, shape)
    for found, truth, count in zip(cocluster(signs, 12, 16), truths, shape, strict=True):
        assert found.max() + 1 == count
        assert adjusted_rand_score(truth, found) > 0.97


def test_edges_are_cut_at_epsilon_or_by_quantile():
    edges = np.array([[-0.2, -0.05, -0.04, 0, 0.04, 0.05]])
    assert discretise(edges, EPSILON).tolist() == [[-1, -1, 0, 0, 0, 1]]
    assert np.bincount(discretise(np.linspace(-1, 9, 100)[None])[0] + 1).tolist() == [5, 90, 5]
    assert not (discretise(np.linspace(0, 9, 100)[None]) < 0).any()


def test_an_overview_gathers_wrong_labels_and_can_be_zoomed(state, noisy):
    whole = overview(state)
    assert sorted(np.concatenate(whole.training)) == list(range(len(state)))
    assert sorted(np.concatenate(whole.validation)) == sorted(state.validation)
    signs = discretise(state.graph.edges(state.validation, slice(None)))
    block = signs[np.isin(state.validation, whole.validation[1])][:, whole.training[2]]
    assert whole.helpful[1, 2] == pytest.approx((block > 0).mean(), abs=0.01)
    assert whole.harmful[1, 2] == pytest.approx((block < 0).mean(), abs=0.01)
    assert noisy.touched[whole.training[whole.harmful.sum(axis=0).argmax()]].mean() > 0.6

    largest = max(whole.training, key=len)
    zoomed = overview(state, training=largest)
    assert len(zoomed.training) > 1
    assert sorted(np.concatenate(zoomed.training)) == sorted(largest)
    assert overview(state, training=largest[:1], validation=state.validation[:1]).helpful.size == 1


@pytest.mark.parametrize("prefilter", [FSR(), Reweighter()])
def test_wrong_labels_rank_first_with_no_trusted_rows(prefilter, noisy):
    assert roc_auc_score(noisy.touched, prefilter.score(noisy.rows, None, 0).values) > 0.95


def test_weights_lift_rare_classes_and_shun_wrong_labels(digits):
    damage = [Imbalance(rate=0.9), Flip(rate=0.2)]
    rows, wrong = corrupt_in_turn(digits, damage, np.random.default_rng(0))
    weights = Reweighter().reweighting(rows, None, 0).weights()
    assert weights.mean() == pytest.approx(1)
    assert weights[wrong].sum() < 0.05 * weights.sum()
    assert weights[~wrong & (rows.labels > 6)].mean() > 1.5 * weights[rows.labels < 2].mean()


def test_trusted_rows_validate_the_classes_that_they_cover():
    train, trusted = toys.table(), toys.table(60, seed=1)
    state = FSR().reweighting(train, trusted.take(trusted.labels > 0), 0)
    assert np.array_equal(state.validation >= len(train), state.labels[state.validation] > 0)
    assert set(state.labels[state.validation]) == {0, 1, 2}


def test_a_prefilters_suspects_are_the_bad_anchors(noisy):
    rows, wrong = noisy
    state = Reweighting.prepare(features_of(rows), rows.labels, 10, suspects=wrong)
    assert wrong[state.anchors == BAD].mean() == 1
    assert not wrong[state.validation].any()


def test_marks_move_the_scores_of_rows_that_were_not_marked(state):
    threes = np.setdiff1d(
        np.flatnonzero((state.labels == 3) & (state.scores > 0)), state.validation
    )
    marked, others = threes[::2], threes[1::2]
    down, up = (state.mark(marked, mark).solve().scores[others].mean() for mark in (BAD, GOOD))
    assert down < state.scores[others].mean() < up


def test_a_persons_word_decides_a_weight(state):
    best, worst, keep = state.scores.argmax(), state.scores.argmin(), np.arange(len(state)) > 9
    weights = state.mark(best, BAD).mark(worst, GOOD).weights(keep)
    assert weights[best] == 0 < weights[worst]
    assert not weights[~keep].any()
    assert weights[keep].mean() == pytest.approx(1)
    assert not state.marks.any()


def test_a_cut_takes_no_weight_from_the_class_that_it_depletes(state):
    threes = np.flatnonzero(state.labels == 3)
    keep = ~np.isin(np.arange(len(state)), threes[np.argsort(state.scores[threes])[40:]])
    whole, cut = (np.bincount(state.labels, state.weights(each)) for each in (None, keep))
    assert cut / cut.sum() == pytest.approx(whole / whole.sum())
    assert (cut / np.bincount(state.labels, keep)).argmax() == 3


def test_relabelling_turns_harm_into_help(state, noisy, digits):
    rows = np.flatnonzero(noisy.touched)
    assert (state.scores[rows] < 0).mean() > 0.9
    assert (state.relabel(rows, digits.labels[rows]).solve().scores[rows] > 0).mean() > 0.85


def test_rows_join_and_leave_the_validation_rows(state):
    new, old = state.anchors.argmin(), state.validation[0]
    changed = state.promote([new, new]).mark(old, BAD).solve()
    assert sorted(changed.validation) == sorted([new, *state.validation[1:]])
    assert changed.validation_weights.sum() == pytest.approx(1)
    assert changed.scores[new] > state.scores[new]


def test_a_saved_state_solves_alike(state, tmp_path):
    changed, path = state.relabel(3, 4).nudge({state.validation[0]: 2}), tmp_path / "graph"
    changed.save(path)
    assert np.array_equal(Reweighting.load(path).solve().scores, changed.solve().scores)
    for damaged in (path.read_bytes()[:500], b"", b"text"):
        path.write_bytes(damaged)
        with pytest.raises(LarpError, match="Cannot read"):
            Reweighting.load(path)
    np.savez(tmp_path / "newer.npz", format=2)
    with pytest.raises(LarpError, match="another version"):
        Reweighting.load(tmp_path / "newer.npz")


@pytest.mark.parametrize("labels", [[0], [0, 1], [1] * 20, [0, 2] * 10])
@pytest.mark.parametrize("spread", [0, 1])
def test_tiny_and_featureless_data_get_weights(labels, spread):
    features = spread * np.random.default_rng(0).normal(size=(len(labels), 2))
    state = Reweighting.prepare(features, np.array(labels), 3).solve()
    assert state.weights().mean() == pytest.approx(1)
    assert sum(map(len, overview(state).training)) == len(labels)


def test_the_queue_starts_at_the_cut_and_skips_decided_rows(state):
    scores = np.arange(len(state), dtype=float)
    order = queue(state.mark([1499], GOOD), scores, scores < 1500, None)
    assert sorted(order) == [*range(1499), *range(1500, len(state))]
    assert abs(order[0] - 1500) < 5
    assert order[-1] == 0
    assert queue(state, scores, scores >= 0, None)[0] == scores.argmax()


def test_a_dropped_row_with_a_suggestion_is_worth_more(state):
    scores = np.arange(len(state), dtype=float)
    suggested = np.where(scores == scores.max(), (state.labels + 1) % 10, state.labels)
    order = queue(state, scores, scores < 1500, suggested).tolist()
    assert order.index(len(state) - 1) < order.index(len(state) - 2)


def test_the_queue_follows_overturned_decisions_and_leaves_confirmed_ones(state):
    scores = np.random.default_rng(0).random(len(state))
    keep = scores < 0.8
    decided, others = np.split(
        [row for row in queue(state, scores, keep, None) if keep[row] and state.labels[row] == 3],
        [5],
    )

    def place(state):
        return np.flatnonzero(np.isin(queue(state, scores, keep, None), others[:10])).mean()

    assert place(state.relabel(decided, 8)) < place(state) < place(state.mark(decided, GOOD))
