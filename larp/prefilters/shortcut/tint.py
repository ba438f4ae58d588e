"""A colour cast that gives the class away.

A probe that sees only each image's colour statistics is right about some images honestly: ships
are blue. A tint is what makes it surer of training images than of trusted ones.
"""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from larp.arrays import Floats, Images
from larp.data.dataset import Dataset
from larp.data.splits import assign_folds
from larp.prefilters.base import Finding, Scores
from larp.prefilters.cross_fit import cross_fit
from larp.prefilters.shortcut.evidence import measure_gap

_FOLDS, _ROUNDS = 3, 2
_QUANTILES = (0, 0.02, 0.25, 0.5, 0.75, 0.98, 1)
_MOST_PIXELS_A_SIDE = 32
_SHOWN = 10


def score_tint(train: Dataset, trusted: Dataset, rng: np.random.Generator) -> Scores:
    rows, classes = train.joined(trusted), len(train.classes)
    colours, is_trusted = _colour_statistics(rows.images), np.arange(len(rows)) >= len(train)
    folds = np.concatenate([assign_folds(part, _FOLDS, rng) for part in (train, trusted)])
    seed = int(rng.integers(2**31))
    probe = ExtraTreesClassifier(60, min_samples_leaf=2, max_features=0.3, random_state=seed)

    chances = cross_fit(probe, colours, np.where(is_trusted, -1, rows.labels), folds, classes)
    sureness = chances[np.arange(len(rows)), rows.labels]
    if not measure_gap(
        sureness[~is_trusted], train, sureness[is_trusted], trusted
    ).is_beyond_chance():
        return Scores(sureness[~is_trusted], flagged=np.zeros(len(train), dtype=bool))

    # Now ask the sharper question: does an image have its class's tint, or none at all?
    for _ in range(_ROUNDS):
        tinted = (sureness >= _threshold(sureness[~is_trusted], sureness[is_trusted])) & ~is_trusted
        chances = cross_fit(
            probe, colours, np.where(tinted, rows.labels, classes), folds, classes + 1
        )
        sureness = (chances[np.arange(len(rows)), rows.labels] - chances[:, classes] + 1) / 2
    in_train = sureness[~is_trusted]
    flagged = in_train >= _threshold(in_train, sureness[is_trusted])
    shown = np.unique(train.labels[flagged])[:_SHOWN]
    finding = Finding(
        f"Overall colour gives the label away in {flagged.mean():.0%} of the training images, "
        "but not in trusted ones. Their average is pictured for: "
        f"{', '.join(train.classes[label] for label in shown)}.",
        np.array(
            [train.images[flagged & (train.labels == label)].mean(axis=0) for label in shown],
            dtype=np.uint8,
        ),
    )
    return Scores(in_train, flagged=flagged, findings=(finding,))


def _colour_statistics(images: Images) -> Floats:
    """Quantiles of each channel and of the differences between channels."""
    step = -(-max(images.shape[1:3]) // _MOST_PIXELS_A_SIDE)
    pixels = images[:, ::step, ::step].reshape(len(images), -1, images.shape[-1])
    ranks = np.rint(np.multiply(_QUANTILES, pixels.shape[1] - 1)).astype(int)
    planes = [plane.astype(np.int16) for plane in np.moveaxis(pixels, -1, 0)]
    planes += [plane - planes[number - 1] for number, plane in enumerate(planes)]
    quantiles = np.stack([np.sort(plane, axis=1)[:, ranks] for plane in planes])
    # A cast shows most in the darkest and the brightest values, as a difference between channels.
    channels = quantiles[: images.shape[-1]]
    casts = channels - np.roll(channels, 1, axis=0)
    return np.hstack([*quantiles, *casts]).astype(np.float32)


def _threshold(in_train: Floats, in_trusted: Floats) -> float:
    """Cut where half of the training images with that score are tinted."""
    ordered = np.sort(in_train)
    trusted_above = 1 - np.searchsorted(np.sort(in_trusted), ordered) / len(in_trusted)
    train_above = 1 - np.searchsorted(ordered, ordered) / len(ordered)
    # Low scores are nearly all untinted, so their scarcity in training gives the untinted share.
    median = np.median(in_trusted)
    untinted = min(1, (in_train <= median).mean() / (in_trusted <= median).mean())
    return float(ordered[(train_above - 2 * untinted * trusted_above).argmax()])
