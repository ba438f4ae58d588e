"""What people decided, and what is new in a version, in plain words."""

import math
from collections.abc import Iterator, Mapping, Sequence

from larp.curation.result import CurationResult, Noise, OverrideCounts, RowChanges, SinceLast
from larp.curation.spot_check.survey import ROWS
from larp.prefilters.noise_findings import what_is_known


def override_counts(counts: OverrideCounts) -> Iterator[str]:
    decided = {"keep {}": counts.kept, "drop {}": counts.dropped, "relabel {}": counts.relabelled}
    if phrases := _counted(decided):
        yield f"Overrides {_joined(phrases)}."


def noise_news(noise: Noise) -> Iterator[str]:
    shares = noise.floor, noise.flagged, noise.doubtful
    from_the_data = what_is_known(noise.evidence, *shares, noise.stated_rate)
    if noise.low is None or noise.high is None:
        yield from from_the_data
        if noise.stated_rate is None:
            outcome = "measure the noise" if noise.evidence == "found" else "settle it"
            yield f"A spot check of up to {ROWS} rows would {outcome}."
        return
    wrong = between(noise.low, noise.high)
    if noise.release_low is not None and noise.release_high is not None:
        yield (
            f"The curator checked {noise.checked:,} rows: {wrong} of the input was wrong, and "
            f"{between(noise.release_low, noise.release_high)} of this release (95% intervals)."
        )
    else:
        yield from from_the_data if noise.floor else ()
        yield (
            f"The curator checked {noise.checked:,} rows of an earlier input, of which {wrong} was "
            f"wrong (95% interval). It held {noise.covered:.1%} of the present rows."
        )


def between(low: float, high: float) -> str:
    """Rounded outwards, so that it stays an interval."""
    if low == high:  # every row was checked
        return f"{low:.1%}"
    return (
        f"{math.floor(round(1000 * low, 6)) / 10:g} to {math.ceil(round(1000 * high, 6)) / 10:g}%"
    )


def version_news(result: CurationResult) -> Iterator[str]:
    if not result.is_new:
        yield f"Nothing has changed since version {result.version}, so there is no new one."
    elif last := result.since_last:
        yield f"This is version {result.version}, made because {_joined(_causes(last))} changed."
        yield f"Version {last.version} kept {last.kept:,} rows{_effects(last.rows)}."


def _causes(last: SinceLast) -> list[str]:
    causes = {
        "the input": last.input,
        "the overrides": last.overrides,
        "the answers to the spot check": last.answers,
        f"the settings ({', '.join(last.settings)})": last.settings,
    }
    return [cause for cause, applies in causes.items() if applies]


def _effects(rows: RowChanges | None) -> str:
    if rows is None:
        return ""
    effects = {
        "{} new in the input": rows.added,
        "{} gone from the input": rows.gone,
        "{} edited": rows.edited,
        "{} newly dropped": rows.dropped,
        "{} restored": rows.restored,
        "{} with another label": rows.relabelled,
    }
    phrases = _counted(effects)
    return f"; this one has {_joined(phrases)}" if phrases else ", and this one keeps the same"


def _counted(counts: Mapping[str, int]) -> list[str]:
    return [phrase.format(f"{count:,}") for phrase, count in counts.items() if count]


def _joined(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
