import subprocess
import sys

import numpy as np
import pytest
import toys
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from larp.data import VIEWS
from larp.data.splits import hold_out
from larp.errors import LarpError
from larp.learner import LEARNERS, Learner
from larp.learners.boosting import XGBoost
from larp.learners.contract import predict_from_subsets
from larp.learners.mlp import MLP
from larp.learners.rbf_svm import RBFSVM


@pytest.fixture(scope="module")
def split(digits):
    test, train = hold_out(digits.take(digits.labels < 4), 200, np.random.default_rng(0))
    return train, test


def predictions(name, train, test, subsets):
    learner = Learner(name, {"min_steps": 60, "epochs": 1} if Learner(name).is_network else {})
    X, queries = VIEWS.resolve(learner.view_name)(train, test)
    return list(predict_from_subsets(learner.build(seed=1), X, train.labels, subsets, queries))


@pytest.mark.parametrize("name", LEARNERS.paths)
class TestEveryLearner:
    def test_learns_digits(self, name, split):
        train, test = split
        (predicted,) = predictions(name, train, test, [np.arange(len(train))])
        assert (predicted == test.labels).mean() > 0.9

    def test_a_subset_gives_the_same_in_any_batch_and_order(self, name, split):
        first, second = np.arange(0, 300), np.arange(100, 500, 2)
        (alone,) = predictions(name, *split, [first])
        assert np.array_equal(predictions(name, *split, [second, first])[1], alone)

    def test_labels_of_dropped_rows_are_never_used(self, name, split):
        train, test = split
        (predicted,) = predictions(name, train, test, [np.flatnonzero(train.labels != 1)])
        assert set(predicted) == {0, 2, 3}


@pytest.mark.parametrize("name", [name for name in LEARNERS.paths if name != "cnn"])
def test_learners_take_tables_with_odd_names_and_unseen_categories(name):
    train, test = toys.table(), toys.table(seed=1)
    test.table.loc[:10, "colour"] = "mauve"
    (predicted,) = predictions(name, train, test, [np.arange(len(train))])
    assert (predicted == test.labels).mean() > 0.9


@pytest.mark.parametrize(
    "estimator", [RBFSVM(), XGBoost(n_estimators=5), MLP(width=16, min_steps=40)], ids=repr
)
def test_our_estimators_pass_the_checks_of_scikit_learn(estimator):
    outcomes = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [each["check_name"] for each in outcomes if each["status"] == "failed"] == []


def test_the_fast_svm_solves_the_same_problem_as_liblinear():
    rows = toys.table(classes=2)
    X = rows.table.iloc[:, :2].to_numpy()
    exact = make_pipeline(Nystroem(gamma=0.5, n_components=len(X)), LinearSVC(C=2, tol=1e-8))
    ours = RBFSVM(C=2, gamma=0.5).fit(X, rows.labels).decision_function(X)
    assert ours == pytest.approx(exact.fit(X, rows.labels).decision_function(X), abs=0.05)


def test_lists_of_values_make_a_family():
    family = Learner.family("rbf-svm", {"C": [0.1, 10], "gamma": "scale"})
    assert [each.name for each in family] == [
        "rbf-svm(C=0.1, gamma=scale)",
        "rbf-svm(C=10, gamma=scale)",
    ]
    assert [each.build().C for each in family] == [0.1, 10]


def test_a_given_random_state_is_mixed_with_the_seed():
    states = {
        Learner("tree", {"random_state": given}).build(seed).random_state
        for given in (1, 2)
        for seed in (1, 2)
    }
    assert len(states) == 4


@pytest.mark.parametrize("path", ["sklearn.naive_bayes.GaussianNB", "sklearn.svm:NuSVC"])
def test_any_estimator_works_by_import_path(path, split):
    train, test = split
    (predicted,) = predictions(path, train, test, [np.arange(len(train))])
    assert (predicted == test.labels).mean() > 0.85


def test_a_regressor_is_refused():
    with pytest.raises(LarpError, match="not a scikit-learn classifier"):
        Learner("sklearn.linear_model.Ridge").check()


def test_checking_every_learner_loads_no_heavy_library():
    script = (
        "import sys; from larp.learner import LEARNERS, Learner\n"
        "for name in LEARNERS.paths: Learner(name).check()\n"
        "print(sorted({'torch', 'xgboost', 'prefect', 'mlflow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
