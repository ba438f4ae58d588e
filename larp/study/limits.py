"""Fail a run whose result is above the user's limits."""

from larp.study.config import Limits
from larp.study.result import IncompleteRun, StudyResult


def enforce(limits: Limits, result: StudyResult) -> None:
    if breaches := list(result.breaches(limits)):
        raise IncompleteRun(" ".join(breaches), result)
