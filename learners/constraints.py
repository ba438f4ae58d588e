"""Allowed parameter values, in the form that scikit-learn checks and reports."""

from numbers import Integral, Real

from sklearn.utils._param_validation import Interval, StrOptions

COUNT = Interval(Integral, 1, None, closed="left")
COUNT_OR_ZERO = Interval(Integral, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="right")


def one_of(*options: str) -> object:
    return StrOptions(set(options))
