"""Test whether any label is wrong, or whether the classes merely overlap.

Where classes overlap, a model makes ever fewer mistakes as it grows surer. Wrong labels go on at
one rate among the rows that it is surest of. The tests look for that level floor of mistakes, in
the opinions of members that learnt the labels as given. Members that were taught their own
posteriors would confirm whatever they had assumed.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import logit, ndtri, softmax
from scipy.stats import rankdata

from larp.arrays import Floats
from larp.prefilters.committee.discriminants import LinearDiscriminant
from larp.prefilters.committee.noise_model import MOST_REDRAWN, NoiseModel
from larp.prefilters.committee.pooling import Pool
from larp.prefilters.committee.rows import Rows
from larp.prefilters.diagnosis import Evidence

_LEAST_ROWS_TO_TEST, _CELLS_TO_TEST = 2000, 200_000
_CLEAR_GAIN = 4
"""In log likelihood, by which wrong labels must explain the data better than none do."""
_LEAST_PREDICTION = 6
"""The same, for the features against the class shares alone."""
_NOTICEABLE, _DOMINANT = 0.1, 1.5
"""Rates of wrong labels, as multiples of the overlap. Below the first, a floor is only outliers."""
_LITTLE_OVERLAP, _NEARLY_CHANCE = 0.2, 0.38
_LITTLE_NOISE, _MOST_UNEVEN = 0.1, 4
_PROOF_FOR_DOUBT, _OVER_HALF, _NEARLY_ALL = 1.5, 0.55, 0.9
"""Shares of the committee's noise that must have been found, for the rest to be believed."""
_MOST_DISCRETE_VALUES, _MOSTLY = 7, 0.8


@dataclass(frozen=True, eq=False)
class Proof:
    evidence: Evidence
    floor: float = 0
    """The share of the labels that are plainly wrong."""
    partial: NoiseModel | None = None
    """The noise that is known, if that is too little to bear out all that the committee sees."""


def prove(
    opinions: Floats, sample: Rows, pattern: Floats, beliefs: Floats, stated: float | None
) -> Proof:
    """The committee ended with these `beliefs`, and sees the labels as moved by this `pattern`."""
    some = rows_to_test(sample)
    opinions, rows = np.ascontiguousarray(opinions[..., some]), sample.take(some)
    # A label that is trusted wherever it occurs says nothing of how the other labels differ.
    rows = replace(rows, trusted=rows.trusted & np.isin(rows.labels, rows.labels[~rows.trusted]))
    if _prediction(opinions, rows) < _LEAST_PREDICTION:
        return Proof("unpredictable")
    calibrated, beliefs = NoiseModel.without_noise(opinions, rows, pattern), beliefs[:, some]
    found = _find_noise(calibrated)
    if found is None or not plainly_wrong(found.wrong):
        return Proof("undecided", 0, _at_rate(calibrated, beliefs, stated) if stated else None)
    is_borne_out = _bears_out(found, opinions, beliefs)
    return Proof("found", plainly_wrong(found.wrong), None if is_borne_out else found)


def _at_rate(clean: NoiseModel, beliefs: Floats, rate: float) -> NoiseModel:
    """A person has said how many labels are wrong, but not whether they follow a pattern."""
    classes, suspected = clean.rows.classes, clean.rows.wrong(beliefs, clean.pattern).mean()
    even = clean.with_noise(min(rate * classes / (classes - 1), MOST_REDRAWN), 0)
    patterned = clean.with_noise(0, rate / max(rate, suspected))
    return max(even, patterned, key=lambda each: each.log_posterior)


def _bears_out(found: NoiseModel, opinions: Floats, beliefs: Floats) -> bool:
    """People confuse lookalikes, which no test can tell from overlap.

    So the committee is believed beyond what was found, the further the better the classes separate,
    both before it taught itself and after. With two classes, nothing marks a lookalike.
    """
    rows, pattern = found.rows, found.pattern
    doubt = 1 - _separation(_pooled(opinions, rows.likelihoods(pattern))) * _separation(beliefs)
    needed = _PROOF_FOR_DOUBT * doubt
    if rows.classes == 2:
        needed = max(needed, _NEARLY_ALL)
    elif found.overlap <= _LITTLE_OVERLAP:  # the doubt is then about a few rare classes
        needed = min(needed, _OVER_HALF)
    return bool(found.wrong.mean() >= needed * rows.wrong(beliefs, pattern).mean())


def plainly_wrong(wrong: Floats) -> float:
    """Count only the labels that are more likely wrong than right, as a share of all."""
    return float(np.mean(wrong * (wrong > 0.5)))


def rows_to_test(sample: Rows) -> slice:
    """With more, the tests would grow slow, and keen enough to reject every model."""
    wanted = max(_CELLS_TO_TEST // sample.classes, _LEAST_ROWS_TO_TEST)
    return slice(None, None, -(-len(sample.labels) // wanted))


def _find_noise(calibrated: NoiseModel) -> NoiseModel | None:
    """Hard rows seldom leave one floor in all of three or more classes, so that is proof enough.

    A floor in a pattern, between two classes, or under rare labels alone is common in honest data.
    It counts if it makes most of the mistakes, or if it also beats the `calibrated` model, which
    may be as unsure as the members are.
    """
    rows, discrete = calibrated.rows, _discrete_opinions(calibrated.rows)
    ranked = np.concatenate([_as_bell_curves(calibrated.beliefs)[None], discrete])
    clean = NoiseModel.without_noise(ranked, rows, calibrated.pattern)
    even, patterned = clean.with_even_noise(), clean.with_patterned_noise()
    stricter = cache(calibrated.with_even_noise)
    # Where ranks lose much of what the members know, a pattern may only stand in for that.
    loses_little = patterned.log_posterior > calibrated.log_posterior - _CLEAR_GAIN
    if (
        _beats(patterned, clean, even)
        and patterned.overlap <= _LITTLE_OVERLAP
        # Two classes that share the same categories look just like one that leaks into the other.
        and _prediction(discrete, rows) < _MOSTLY * _prediction(calibrated.opinions, rows)
        and (
            (loses_little and _outweighs_overlap(patterned, _DOMINANT))
            # The pattern was fitted to these very rows, so it must gain twice as much.
            or _beats(calibrated.with_patterned_noise(), calibrated, stricter(), times=2)
        )
    ):
        return patterned
    if not _beats(even, clean):
        return None
    if rows.classes > 2 and not _is_of_rare_labels(even):
        return even
    if rows.classes == 2 and calibrated.overlap > _NEARLY_CHANCE:
        return even if _outweighs_overlap(even, 2 * _DOMINANT) else None
    return even if _outweighs_overlap(even, _DOMINANT) or _beats(stricter(), calibrated) else None


def _beats(noisy: NoiseModel, *rivals: NoiseModel, times: float = 1) -> bool:
    """Rows of one group that err alike count as fewer rows."""
    rival = max(rivals, key=lambda each: each.log_posterior)
    gains = np.log(noisy.chances / rival.chances)
    gains -= gains.mean()
    by_group = np.bincount(np.unique(noisy.rows.groups, return_inverse=True)[1], gains)
    inflation = max(1, (by_group**2).sum() / ((gains**2).sum() + 1e-12))
    is_clear = noisy.log_posterior - rival.log_posterior >= times * _CLEAR_GAIN * inflation
    return bool(is_clear) and _outweighs_overlap(noisy, _NOTICEABLE)


def _outweighs_overlap(model: NoiseModel, times: float) -> bool:
    return bool(model.wrong.mean() >= times * model.overlap)


def _is_of_rare_labels(model: NoiseModel) -> bool:
    """A rare class that turns up anywhere would pass for a little noise, and be flagged whole."""
    labels = model.rows.labels[~model.rows.trusted]
    by_label = np.bincount(labels, model.wrong) / np.bincount(labels).clip(min=1)
    rate = model.wrong.mean()
    return bool(rate < _LITTLE_NOISE and by_label.max() > _MOST_UNEVEN * rate)


def _as_bell_curves(beliefs: Floats) -> Floats:
    """Keep only the order of each class's logits, since members copy any floor in their labels."""
    logits = logit(beliefs.astype(np.float64).clip(1e-12, 1 - 1e-12))
    normal = ndtri((rankdata(logits, axis=1) - 0.5) / logits.shape[1])
    curves = normal * logits.std(axis=1, keepdims=True) + logits.mean(axis=1, keepdims=True)
    return np.asarray(curves / (2 if len(beliefs) == 2 else 1), dtype=np.float32)


def _discrete_opinions(rows: Rows) -> Floats:
    """Rows that share a category share a rate of mistakes, which is level and yet no floor."""
    steps = np.count_nonzero(np.diff(np.sort(rows.features, axis=0), axis=0), axis=0)
    discrete = rows.features[:, (steps > 0) & (steps < _MOST_DISCRETE_VALUES)]
    if not discrete.size:
        return np.zeros((0, rows.classes, len(rows.labels)), dtype=np.float32)
    starts = np.flatnonzero(np.diff(rows.folds)) + 1
    member = LinearDiscriminant(np.split(discrete, starts), np.ones(discrete.shape[1]))
    member.teach(np.split(rows.one_hot(), starts, axis=1))
    return np.hstack([member.opine(part, fold) for fold, part in enumerate(member.sample)])[None]


def _prediction(opinions: Floats, rows: Rows) -> float:
    """How much likelier the opinions make the labels than their shares do.

    Trusted rows are taken apart: if they alone can be predicted, the other labels are at fault.
    """
    gain = 0.0
    for part in (~rows.trusted, rows.trusted):
        if len(opinions) and part.any():
            labels = rows.one_hot()[:, part]
            chances = (_pooled(opinions[..., part], labels) * labels).sum(axis=0)
            gain += max(0, np.log(chances / (labels.mean(axis=1) @ labels) + 1e-12).sum())
    return gain


def _pooled(opinions: Floats, likelihoods: Floats) -> Floats:
    pool = Pool.even(*opinions.shape[:2]).refit(opinions, likelihoods)
    return np.asarray(softmax(pool.logits(opinions), axis=0))


def _separation(beliefs: Floats) -> float:
    """The belief that a row's true class can expect, as a mean over the classes."""
    return float(np.mean((beliefs**2).sum(axis=1) / (beliefs.sum(axis=1) + 1e-12)))
