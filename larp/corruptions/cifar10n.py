"""CIFAR-10N: the labels that crowd workers gave to CIFAR-10's training images.

From Wei, Zhu, Cheng, Liu, Niu and Liu, "Learning with Noisy Labels Revisited" (2022), under
CC BY-NC 4.0, which allows no commercial use.
"""

from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from larp.corruptions.base import Corrupted, Corruption, relabel
from larp.data.dataset import Dataset, Modality
from larp.data.fetch import Original, find
from larp.errors import LarpError

ORIGINAL = Original(
    "https://github.com/UCSC-REAL/cifar-10-100n/raw/main/data/CIFAR-10_human.pt",
    "sha256:873e69c39cb9b5e97fb6bae2d60bb59b38a5cbc31d2b868f7903dcb2b9dd2310",
)
CSV_COPY = ("labels.csv", "sha256:80130b6449b197f0e4b45448c4fcb4fd9b0c061527356c4ee44606814040e238")
_NUMPY_1_RECONSTRUCT = "numpy.core.multiarray._reconstruct"
_COLUMNS = {
    "aggregate": "aggre_label",
    "random1": "random_label1",
    "random2": "random_label2",
    "random3": "random_label3",
    "worst": "worse_label",
}


class Cifar10N(Corruption):
    """A hit row of CIFAR-10 gets the label that people gave it, which is usually the right one."""

    rate: float = Field(default=1, ge=0, le=1)
    labels: Literal["aggregate", "random1", "random2", "random3", "worst"] = "aggregate"
    """The vote of three people (9% wrong), one of them (18%), or any mistake they made (40%)."""

    modalities: ClassVar[tuple[Modality, ...]] = ("images",)

    def corrupt(self, rows: Dataset, rng: np.random.Generator) -> Corrupted:
        if rows.images.shape[1:] != (32, 32, 3) or len(rows.classes) != 10:
            raise LarpError("The corruption 'cifar10n' applies only to the dataset 'cifar10'.")
        given = human_labels().reindex(rows.ids)  # test images have none
        # An earlier corruption may have changed some labels, but other images match by chance.
        if (given["clean_label"] == rows.labels).mean() < 0.2:
            raise LarpError("These rows' ids and labels are not those of the dataset 'cifar10'.")
        human = given[_COLUMNS[self.labels]]
        hit = self.hit(rows, rng) & human.notna().to_numpy()
        return relabel(rows, np.where(hit, human, rows.labels).astype(np.intp))


def human_labels() -> pd.DataFrame:
    """One row for each training image, in the original order."""
    if copy := find(*CSV_COPY):
        return pd.read_csv(copy)
    import torch

    # The file is a pickle of numpy 1 arrays. Nothing else in it may be unpickled.
    reconstruct: Any = np.empty(0).__reduce__()[0]
    allowed: list[Any] = [np.ndarray, np.dtype, *(type(np.dtype(code)) for code in "bBilqfd")]
    with torch.serialization.safe_globals([*allowed, (reconstruct, _NUMPY_1_RECONSTRUCT)]):
        return pd.DataFrame(torch.load(ORIGINAL.fetch(), weights_only=True))
