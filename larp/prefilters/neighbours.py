"""Each row's nearest other rows, for the prefilters that judge by distance."""

from sklearn.neighbors import NearestNeighbors

from larp.arrays import Floats, Integers
from larp.data import VIEWS
from larp.data.dataset import Dataset


def nearest_others(rows: Dataset, view: str, count: int) -> tuple[Floats, Integers]:
    """Return distances and positions, nearest first. The search is exact, and so quadratic."""
    (features,) = VIEWS.resolve(view)(rows)
    search = NearestNeighbors(n_neighbors=min(count, len(rows) - 1), algorithm="brute")
    distances, positions = search.fit(features.reshape(len(rows), -1)).kneighbors()
    return distances, positions
