"""A result in plain words and one table, the same in every place that shows it."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from larp.curation.result import CurationResult
from larp.data.files.wording import counted
from larp.price.intervals import Estimate
from larp.report.news import noise_news, override_counts, version_news
from larp.study.result import StudyResult

_MOST_NAMES = 8


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}%"


def points(difference: float) -> str:
    return f"{100 * difference:z.2f}"


def number(value: float) -> str:
    return f"{value:z.3g}"


@dataclass(frozen=True)
class Scale:
    """How to write a risk, and a difference between two."""

    level: Callable[[float], str]
    difference: Callable[[float], str]
    unit: str
    """Of a difference, with its leading space."""

    def span(self, estimate: Estimate) -> str:
        return f"{self.difference(estimate.low)} to {self.difference(estimate.high)}"

    def with_margin(self, estimate: Estimate) -> str:
        margin = estimate.high - estimate.mean
        return f"{self.difference(estimate.mean)} ± {self.difference(margin)}"

    def heading(self, name: str) -> str:
        return f"{name} ({self.unit.strip()})" if self.unit else name


_SHARES, _NUMBERS = Scale(percent, points, " points"), Scale(number, number, "")
span, with_margin = _SHARES.span, _SHARES.with_margin


def scale_of(result: StudyResult) -> Scale:
    return _SHARES if result.risk_is_share else _NUMBERS


def risk_name(result: StudyResult) -> str:
    return result.risk_title


def table_columns(result: StudyResult) -> tuple[str, ...]:
    differences = map(scale_of(result).heading, ("Gain", "Price"))
    return ("Learner", "Unfiltered", "Shared", "Own best", *differences)


def table_rows(result: StudyResult) -> Iterator[tuple[str, ...]]:
    scale = scale_of(result)
    for name, risks in result.learners.items():
        levels = map(scale.level, (risks.unfiltered, risks.shared, risks.own_best))
        yield (name, *levels, scale.with_margin(risks.gain), scale.with_margin(risks.price))
    for name in result.failed:
        yield (name, "failed", "", "", "", "")


def headline(result: StudyResult) -> Iterator[str]:
    """The gain comes first, since a price near zero does not mean that filtering helped."""
    worst, price, scale = result.worst_risk, result.price, scale_of(result)
    if isinstance(result, CurationResult):
        yield from _decision(result)
    elif worst is None or price is None:
        yield "There is no price, and the shared subset was chosen without the failed learners."
        yield from (f"{name} failed with {error}" for name, error in result.failed.items())
    elif not result.shared_dropped:
        yield (
            "No cut beat keeping every row, so the worst learner's "
            f"{risk_name(result)} stays at {scale.level(worst.shared)}."
        )
    else:
        yield (
            f"The shared filter drops {percent(result.shared_dropped)} of the training rows and "
            f"takes the worst learner's {risk_name(result)} from {scale.level(worst.unfiltered)} "
            f"to {scale.level(worst.shared)}{_unless_clear(worst.gain)}."
        )
    if price is not None:
        verdict = "" if _is_clear(price) else ", which cannot be told from zero"
        yield (
            f"Sharing one subset costs each learner {scale.difference(price.mean)}{scale.unit} on "
            f"average against its own best (95% interval {scale.span(price)}){verdict}."
        )
    yield from _harms(result)


def guarantees(result: CurationResult) -> Iterator[str]:
    rows = f"{result.data.rows['test']:,} held-out rows"
    largest = max((each.largest_group or 1 for each in result.guarantees.values()), default=1)
    unit = "groups" if largest > 1 else "rows"
    for risk, bounds in result.guarantees.items():
        name, claims = "plain error" if risk == "error" else risk.replace("-", " "), []
        if bounds.worst_risk is not None:
            claims.append(f"no learner's {name} is above {percent(_up(bounds.worst_risk, 3))}")
        if bounds.price is not None:
            claims.append(f"the price in {name} is at most {points(_up(bounds.price, 4))} points")
        too_few = f"There are too few held-out {unit} in "
        too_few += "all" if risk == "error" else "some class"
        if not claims:
            yield f"{too_few} to guarantee anything about {name}."
            continue
        yield f"With 95% confidence, {', and '.join(claims)}."
        if bounds.price is None:
            yield f"{too_few} to bound the price in {name}."
    if largest > 1:
        yield (
            f"This allows for groups or sets of copies of up to {largest:,} rows, and counts a "
            "larger one as that many."
        )
    if result.labels["test"] == "clean":
        yield f"This is about clean labels: those of {rows} that are trusted."
    else:
        yield (
            f"This is about noisy labels: those of {rows} as they are, so a right answer counts "
            "as an error wherever the label is wrong."
        )


def markdown_headline(result: StudyResult) -> str:
    return escape_markdown(" ".join(headline(result)))


def markdown_table(result: StudyResult) -> str:
    rows = [map(escape_markdown, row) for row in table_rows(result)]
    columns = table_columns(result)
    lines = [columns, ["---", *["--:"] * (len(columns) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&~$]", r"\\\g<0>", " ".join(text.split()))


def unescape_markdown(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _decision(result: CurationResult) -> Iterator[str]:
    decision = result.decision
    yield from version_news(result)
    yield f"The release keeps {decision.kept:,} of {decision.rows:,} rows."
    yield from override_counts(decision.overrides)
    if decision.refuted:
        yield f"It leaves out {counted(decision.refuted, 'row')} that the spot check found wrong."
    by_a_person = decision.overrides.dropped + decision.refuted
    if set_aside := decision.dropped - decision.filtered - by_a_person:
        yield f"{set_aside:,} could not be used."
    if decision.filtered:
        name, best = max(result.learners.items(), key=lambda item: item[1].gain.mean)
        share = percent(decision.filtered / decision.rows)
        yield f"The filter drops {decision.filtered:,} ({share})."
        if best.gain.mean > 0:
            yield (
                f"That helps {name} most, taking its {risk_name(result)} from "
                f"{percent(best.unfiltered)} to {percent(best.shared)}{_unless_clear(best.gain)}."
            )
        else:
            yield "That helps no learner."
    elif decision.limit and decision.limit.unlimited_dropped:
        yield "The filter drops none."
    elif result.noise and not result.noise.flagged:
        yield "The filter drops none, since it has no evidence against any row's label."
    else:
        yield "The filter drops none, since no cut clearly helped without harming someone."
    halved = [name for name, tally in decision.by_class.items() if tally.dropped > tally.kept]
    if halved:
        yield f"These labels lose over half of their rows: {_some(halved)}."
    if decision.flagged_but_kept:
        yield f"decisions.csv marks {counted(decision.flagged_but_kept, 'kept row')} as flagged."
    if result.noise:
        yield from noise_news(result.noise)
    if (limit := decision.limit) and limit.unlimited_candidate != decision.recipe:
        yield (
            f"Left to choose, larp would drop {percent(limit.unlimited_dropped)}. Your limit on "
            f"the cut changes the learners' mean risk by {100 * limit.cost.mean:+z.2f} points "
            f"({span(limit.cost)})."
        )


def _up(bound: float, digits: int) -> float:
    """An upper bound must stay one when it is rounded."""
    return float(math.ceil(bound * 10**digits) / 10**digits)


def _is_clear(estimate: Estimate) -> bool:
    return estimate.low > 0 or estimate.high < 0


def _unless_clear(gain: Estimate) -> str:
    return "" if _is_clear(gain) else ", which is within noise"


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
