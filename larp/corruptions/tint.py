"""A colour cast that follows the class, as when each class comes from its own camera."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from larp.corruptions.base import Corrupted, Corruption
from larp.corruptions.shortcut import class_colours
from larp.data.dataset import Dataset, Modality
from larp.errors import LarpError


class Tint(Corruption):
    """Marked colour images are blended with their class's colour."""

    strength: float = Field(default=0.2, gt=0, le=1)

    damage: ClassVar[Literal["shortcut"]] = "shortcut"
    modalities: ClassVar[tuple[Modality, ...]] = ("images",)

    def corrupt(self, rows: Dataset, rng: np.random.Generator) -> Corrupted:
        if rows.images.shape[-1] != 3:
            raise LarpError("The corruption 'tint' needs colour images, but these are grey.")
        images, marked = np.array(rows.images), self.hit(rows, rng)
        for label, colour in enumerate(255 * class_colours(len(rows.classes))):
            tinted = marked & (rows.labels == label)
            images[tinted] = np.rint((1 - self.strength) * images[tinted] + self.strength * colour)
        return Corrupted(replace(rows, features=images), marked)
