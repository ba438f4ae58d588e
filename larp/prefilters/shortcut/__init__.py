"""Shortcuts: cues that predict the label in the training rows, and not in trusted ones."""

from typing import ClassVar

from larp.data.dataset import Dataset
from larp.errors import LarpError
from larp.prefilters.base import SMALL_CUTS, Prefilter, Scores
from larp.prefilters.shortcut.column import score_columns
from larp.prefilters.shortcut.patch import score_patches
from larp.prefilters.shortcut.tint import score_tint
from larp.seeds import generator


class ShortcutFinder(Prefilter):
    """Finds and names a leaking column, a patch or a tint, with the help of trusted rows."""

    # A shortcut may be on nearly every row.
    cuts: ClassVar[tuple[float, ...]] = (*SMALL_CUTS, 0.1, 0.25, 0.5, 0.75, 0.9)
    needs_trusted: ClassVar[bool] = True

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        if trusted is None:
            raise LarpError("Only trusted rows can tell a shortcut from a real feature. Give some.")
        rng = generator("shortcut", seed)
        if train.modality == "table":
            return score_columns(train, trusted, rng)
        return score_patches(train, trusted, rng) or score_tint(train, trusted, rng)
