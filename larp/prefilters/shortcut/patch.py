"""A patch that marks the training images of a class, and not its trusted ones."""

import numpy as np

from larp.arrays import Floats
from larp.data.dataset import Dataset
from larp.data.splits import assign_folds, hold_out
from larp.prefilters.base import Finding, Scores
from larp.prefilters.shortcut.evidence import measure_gap
from larp.prefilters.shortcut.patch_search import Patch, find_patches, sample_to_search
from larp.prefilters.shortcut.stamp import is_stamp
from larp.seeds import generator

_SHOWN = 10
_FAINT_COLOUR = 10  # grey levels; keeps a colourless patch from deciding by noise


def score_patches(train: Dataset, trusted: Dataset, rng: np.random.Generator) -> Scores | None:
    """Return None if there is no patch."""
    # Rows that shaped the search, or steered it from honest features, cannot test what it found.
    steering, trusted = hold_out(trusted, len(trusted) // 3, rng)
    unsearched = assign_folds(train, 4, rng) == 0
    found = find_patches(sample_to_search(train.take(~unsearched), rng), steering, rng)
    patches = {label: likeliest for label, (likeliest, *_) in found.items()}
    in_train, in_trusted = _closeness(patches, train), _closeness(patches, trusted)
    matched = (in_train[unsearched] > 0).astype(float)
    gap = measure_gap(matched, train.take(unsearched), (in_trusted > 0).astype(float), trusted)
    if not gap.is_beyond_chance() or gap.train < 2 * gap.trusted:
        return None
    if not _is_local(patches, train.take(in_train > 0), trusted):
        return None
    claim = f"A patch gives the label away in {(in_train > 0).mean():.0%} of the training images."
    return Scores(in_train, flagged=in_train > 0, findings=(_describe(claim, patches, train),))


def suspect_patches(rows: Dataset, seed: int) -> tuple[Finding, ...]:
    """With no trusted rows a patch may be a real feature, so name only those that look stamped."""
    rng = generator("suspect patches", seed)
    sample = sample_to_search(rows, rng)
    patches = {}
    for label, found in find_patches(sample, rows.take(np.arange(0)), rng).items():
        stamps = (
            patch for patch in found if is_stamp(patch, sample.images, sample.labels == label)
        )
        if stamp := next(stamps, None):
            patches[label] = stamp
    claim = (
        "The same few pixels recur in the images of one class, as a watermark would. Nothing is "
        "dropped for that, since only trusted rows can tell a shortcut from a real feature."
    )
    return (_describe(claim, patches, rows),) if patches else ()


def _describe(claim: str, patches: dict[int, Patch], rows: Dataset) -> Finding:
    shown = sorted(patches)[:_SHOWN]
    return Finding(
        f"{claim} It was found in {len(patches)} of {len(rows.classes)} classes: "
        f"{', '.join(rows.classes[label] for label in shown)}"
        f"{' and more' if len(shown) < len(patches) else ''}.",
        np.array([patches[label].picture() for label in shown]),
    )


def _closeness(patches: dict[int, Patch], rows: Dataset) -> Floats:
    """Positive where an image matches the patch of its own class."""
    closeness = np.full(len(rows), -255.0)
    for label, patch in patches.items():
        if (own := rows.labels == label).any():
            closeness[own] = patch.reach - patch.match(rows.images[own])[0]
    return closeness


def _is_local(patches: dict[int, Patch], marked: Dataset, trusted: Dataset) -> bool:
    """Under a tint, flat regions pass for a patch, but the whole image moves towards its colour."""
    moved = apart = 0.0
    for label, patch in patches.items():
        images = [rows.images[rows.labels == label] for rows in (marked, trusted)]
        if all(map(len, images)):
            with_patch, usual = (np.median(each, axis=(1, 2)).mean(axis=0) for each in images)
            offset = _chroma(np.moveaxis(patch.pixels, 0, -1) - usual)
            moved += (_chroma(with_patch - usual) * offset).mean()
            apart += (offset**2).mean() + _FAINT_COLOUR**2
    return moved < apart / 3


def _chroma(colours: Floats) -> Floats:
    return np.asarray(colours - colours.mean(axis=-1, keepdims=True))
