"""Label noise that depends on the true class alone.

Each row is hit with probability `rate`, and a hit row of class a is relabelled b with
probability M[a, b]. The corruptions here differ only in M. The names `uniform`, `flip` and
`hard-flip` are those of Bahri, Jiang and Gupta, "Deep k-NN for Noisy Labels" (2020).
"""

from abc import abstractmethod

import numpy as np
from pydantic import Field, field_validator

from larp.arrays import Floats
from larp.corruptions.base import Corrupted, Corruption, relabel
from larp.data.dataset import Dataset
from larp.errors import LarpError


class ClassNoise(Corruption):
    @abstractmethod
    def transitions(self, rows: Dataset) -> Floats:
        """Return M."""

    def corrupt(self, rows: Dataset, rng: np.random.Generator) -> Corrupted:
        labels, hit = rows.labels.copy(), self.hit(rows, rng)
        for label, chances in enumerate(self.transitions(rows)):
            moved = hit & (rows.labels == label)
            labels[moved] = rng.choice(len(chances), moved.sum(), p=chances / chances.sum())
        return relabel(rows, labels)


class Uniform(ClassNoise):
    """A hit row gets any label at random, perhaps its own."""

    def transitions(self, rows: Dataset) -> Floats:
        classes = len(rows.classes)
        return np.full((classes, classes), 1 / classes)


class Flip(ClassNoise):
    """A hit row gets one of the other labels at random."""

    def transitions(self, rows: Dataset) -> Floats:
        classes = len(rows.classes)
        return (1 - np.eye(classes)) / (classes - 1)


class HardFlip(ClassNoise):
    """Half of the hit rows go to the class that looks most alike, or else to the next."""

    def transitions(self, rows: Dataset) -> Floats:
        stay = np.eye(len(rows.classes))
        move = stay[list(rows.lookalikes)] if rows.lookalikes else np.roll(stay, 1, axis=1)
        return (stay + move) / 2


class NextClass(ClassNoise):
    """A hit row goes to the next class. Of two classes, only the first loses rows."""

    def transitions(self, rows: Dataset) -> Floats:
        # Swapping both of two classes would be `flip` again.
        if len(rows.classes) == 2:
            return np.array([[0.0, 1.0], [0.0, 1.0]])
        return np.roll(np.eye(len(rows.classes)), 1, axis=1)


class Transition(ClassNoise):
    """A hit row of class a gets label b with probability `matrix[a][b]`."""

    rate: float = Field(default=1, ge=0, le=1)
    matrix: list[list[float]]

    @field_validator("matrix")
    @classmethod
    def _holds_probabilities(cls, matrix: list[list[float]]) -> list[list[float]]:
        for number, row in enumerate(matrix, start=1):
            if len(row) != len(matrix):
                raise ValueError(f"it must be square, but row {number} has {len(row)} entries")
            if min(row) < 0 or not np.isclose(sum(row), 1, atol=1e-3):
                raise ValueError(f"row {number} must hold probabilities that sum to 1")
        return matrix

    def transitions(self, rows: Dataset) -> Floats:
        if len(self.matrix) != len(rows.classes):
            raise LarpError(
                f"The transition matrix has {len(self.matrix)} rows, but it needs one for each "
                f"class, in this order: {', '.join(rows.classes)}."
            )
        return np.array(self.matrix)
