"""The dataset contract: immutable labelled rows, either a table or images."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from larp.arrays import Array, Images, Integers, Mask
from larp.data.copies import link_copies
from larp.errors import LarpError

Features: TypeAlias = pd.DataFrame | Images
Modality: TypeAlias = Literal["table", "images"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with stable ids. Make one with `Dataset.build`."""

    features: Features
    labels: Integers
    """Positions in `classes`."""
    classes: tuple[str, ...]
    """The same in every split and subset, even one that lacks a class."""
    ids: Array
    groups: Integers
    """Rows that share a number stay in one split and one fold. Copies always share one."""
    is_test: Mask | None = None
    """The makers' own test split, if they gave one."""
    lookalikes: tuple[int, ...] | None = None
    """For each class, the one that it is most easily mistaken for."""

    @classmethod
    def build(
        cls,
        features: Features,
        labels: ArrayLike,
        *,
        ids: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        is_test: ArrayLike | None = None,
    ) -> Self:
        """Code the labels in sorted order, and group each row with its copies."""
        for name, given in {"labels": labels, "ids": ids, "groups": groups}.items():
            if given is not None and np.shape(given) != (len(features),):
                raise LarpError(
                    f"There are {len(features):,} rows, but {name} has shape {np.shape(given)}."
                )
        codes, classes = pd.factorize(np.asarray(labels), sort=True)
        if (codes < 0).any():
            raise LarpError(
                f"{(codes < 0).sum():,} rows have no label, the first at position "
                f"{codes.argmin()}. Label them or leave them out."
            )
        if isinstance(features, pd.DataFrame):
            features = features.reset_index(drop=True)
        return cls(
            features=features,
            labels=codes,
            classes=tuple(map(str, classes)),
            ids=np.arange(len(codes)) if ids is None else np.asarray(ids),
            groups=link_copies(features, groups),
            is_test=None if is_test is None else np.asarray(is_test, dtype=bool),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def modality(self) -> Modality:
        return "table" if isinstance(self.features, pd.DataFrame) else "images"

    @property
    def table(self) -> pd.DataFrame:
        if not isinstance(self.features, pd.DataFrame):
            raise LarpError("This method needs a table, but the data are images.")
        return self.features

    @property
    def images(self) -> Images:
        if isinstance(self.features, pd.DataFrame):
            raise LarpError("This method needs images, but the data are a table.")
        return self.features

    def take(self, rows: Integers | Mask) -> Self:
        """Return the rows at these positions, or under this mask."""
        is_table = self.modality == "table"
        return replace(
            self,
            features=self.table.iloc[rows].reset_index(drop=True)
            if is_table
            else self.images[rows],
            labels=self.labels[rows],
            ids=self.ids[rows],
            groups=self.groups[rows],
            is_test=None if self.is_test is None else self.is_test[rows],
        )

    def joined(self, other: Self) -> Self:
        """Return these rows and then the other's, which must come from the same dataset."""
        return replace(
            self,
            features=pd.concat([self.table, other.table], ignore_index=True)
            if self.modality == "table"
            else np.concatenate([self.images, other.images]),
            labels=np.append(self.labels, other.labels),
            ids=np.append(self.ids, other.ids),
            groups=np.append(self.groups, other.groups),
            is_test=None,
        )
