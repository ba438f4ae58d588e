"""A result in plain words and one table, the same in every place that shows it."""

import re
from collections.abc import Iterator

from larp.price.intervals import Estimate
from larp.study.result import StudyResult

COLUMNS = ("Learner", "Unfiltered", "Shared", "Own best", "Gain (points)", "Price (points)")
_MOST_NAMES = 8


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}%"


def points(difference: float) -> str:
    return f"{100 * difference:z.2f}"


def span(estimate: Estimate) -> str:
    return f"{points(estimate.low)} to {points(estimate.high)}"


def with_margin(estimate: Estimate) -> str:
    return f"{points(estimate.mean)} ± {points(estimate.high - estimate.mean)}"


def risk_name(result: StudyResult) -> str:
    return f"test {result.risk.replace('-', ' ')}"


def table_rows(result: StudyResult) -> Iterator[tuple[str, ...]]:
    for name, risks in result.learners.items():
        levels = map(percent, (risks.unfiltered, risks.shared, risks.own_best))
        yield (name, *levels, with_margin(risks.gain), with_margin(risks.price))
    for name in result.failed:
        yield (name, "failed", "", "", "", "")


def headline(result: StudyResult) -> Iterator[str]:
    """The gain comes first, since a price near zero does not mean that filtering helped."""
    worst, price = result.worst_risk, result.price
    if worst is None or price is None:
        yield "There is no price, and the shared subset was chosen without the failed learners."
        yield from (f"{name} failed with {error}" for name, error in result.failed.items())
    elif not result.shared_dropped:
        yield (
            "No cut beat keeping every row, so the worst learner's "
            f"{risk_name(result)} stays at {percent(worst.shared)}."
        )
    else:
        yield (
            f"The shared filter drops {percent(result.shared_dropped)} of the training rows and "
            f"takes the worst learner's {risk_name(result)} from {percent(worst.unfiltered)} to "
            f"{percent(worst.shared)}{'' if _is_clear(worst.gain) else ', which is within noise'}."
        )
    if price is not None:
        verdict = "" if _is_clear(price) else ", which cannot be told from zero"
        yield (
            f"Sharing it costs each learner {points(price.mean)} points on average against its own "
            f"best filter (95% interval {span(price)}){verdict}."
        )
    yield from _harms(result)


def as_markdown(result: StudyResult, *, table: bool) -> str:
    paragraphs = [escape_markdown(" ".join(headline(result)))]
    if table:
        rows = [map(escape_markdown, row) for row in table_rows(result)]
        lines = [COLUMNS, ["---"] * len(COLUMNS), *rows]
        paragraphs.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    return "\n\n".join(paragraphs)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&~$]", r"\\\g<0>", " ".join(text.split()))


def _is_clear(estimate: Estimate) -> bool:
    return estimate.low > 0 or estimate.high < 0


def _harms(result: StudyResult) -> Iterator[str]:
    gains = {name: risks.gain for name, risks in result.learners.items()}
    class_gains = {f"class {name}": each.gain for name, each in result.classes.items()}
    worse = [name for name, gain in (gains | class_gains).items() if gain.high < 0]
    perhaps = [name for name, gain in gains.items() if gain.mean < 0 <= gain.high]
    if worse:
        yield f"Worse off than with no filter: {_some(worse)}."
    if perhaps:
        yield f"A little worse off, within noise: {_some(perhaps)}."


def _some(names: list[str]) -> str:
    others = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {others} more" if others > 0 else "")
