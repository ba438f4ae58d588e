"""A patch that marks the training images of a class, and not its trusted ones."""

import numpy as np

from larp.arrays import Floats
from larp.data.dataset import Dataset
from larp.data.splits import hold_out
from larp.prefilters.base import Finding, Scores
from larp.prefilters.shortcut.evidence import measure_gap
from larp.prefilters.shortcut.patch_search import Patch, find_patches

_SHOWN = 10


def score_patches(train: Dataset, trusted: Dataset, rng: np.random.Generator) -> Scores | None:
    """Return None if there is no patch."""
    # Rows that steered the search away from honest features cannot also test what it found.
    steering, trusted = hold_out(trusted, len(trusted) // 3, rng)
    patches = find_patches(train, steering, rng)
    in_train, in_trusted = _closeness(patches, train), _closeness(patches, trusted)
    gap = measure_gap(1.0 * (in_train > 0), train, 1.0 * (in_trusted > 0), trusted)
    if not gap.is_beyond_chance() or gap.train < 2 * gap.trusted:
        return None
    if not _is_local(patches, train.take(in_train > 0), trusted):
        return None
    shown = sorted(patches)[:_SHOWN]
    finding = Finding(
        f"A patch gives the label away in {(in_train > 0).mean():.0%} of the training images. "
        f"It was found in {len(patches)} of {len(train.classes)} classes, and is pictured for: "
        f"{', '.join(train.classes[label] for label in shown)}.",
        np.array([patches[label].picture() for label in shown]),
    )
    return Scores(in_train, flagged=in_train > 0, findings=(finding,))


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
            offset = np.moveaxis(patch.pixels, 0, -1) - usual
            moved += ((with_patch - usual) * offset).mean()
            apart += (offset**2).mean()
    return moved < apart / 3
