"""scikit-learn's own classifiers. A study may set any of their parameters."""

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier


def logistic() -> LogisticRegression:
    """Logistic regression."""
    return LogisticRegression(max_iter=1000)


def linear_svm() -> LinearSVC:
    """A linear SVM with the squared hinge loss."""
    return LinearSVC(dual=False)


def svc() -> SVC:
    """The exact RBF SVM, scikit-learn's SVC. Slow beyond some 10,000 rows."""
    return SVC()


def adaboost(max_depth: int = 3) -> AdaBoostClassifier:
    """AdaBoost on shallow trees."""
    # The usual stumps are too weak to tell more than a few classes apart.
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=max_depth))


def random_forest() -> RandomForestClassifier:
    """A random forest of 100 fully grown trees."""
    return RandomForestClassifier()


def tree() -> DecisionTreeClassifier:
    """One fully grown decision tree."""
    return DecisionTreeClassifier()


def knn() -> KNeighborsClassifier:
    """A vote of the five nearest neighbours."""
    return KNeighborsClassifier()
