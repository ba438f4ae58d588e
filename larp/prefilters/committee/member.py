"""What the committee asks of a member."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from larp.arrays import Floats

Description = TypeVar("Description")


class Member(ABC, Generic[Description]):
    """One model for each fold, which learns from all the other folds.

    The costly work, such as growing trees or factorising a matrix, is done once when a member is
    made. Teaching it new targets is cheap.
    """

    sample: list[Description]
    """The rows that it learns from, by fold, as `describe` would return them."""

    @abstractmethod
    def describe(self, features: Floats, fold: int) -> Description:
        """Do the part of a prediction that does not depend on the targets."""

    @abstractmethod
    def teach(self, targets: list[Floats]) -> None:
        """Learn class probabilities, given fold by fold."""

    @abstractmethod
    def opine(self, rows: Description, fold: int) -> Floats:
        """Score each class, on roughly the scale of a log probability."""
