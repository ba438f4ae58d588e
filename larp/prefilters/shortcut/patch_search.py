"""Search for a patch that many images of one class carry, wherever it sits.

Every small window of a sample of images is hashed so that similar windows tend to collide. A
bucket filled by one class suggests a template. Matching the template against the images and
averaging its best matches refines it, and the other classes say how close a match can be by chance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.utils import gen_batches

from larp.arrays import Floats, Images, Integers, Mask
from larp.data.dataset import Dataset

_SIDES = (3, 2)  # a larger patch holds a window of 3
# Cell widths in grey levels, and dimensions: narrow for exact patches, wide for noisy ones.
_GRIDS = ((24, 8), (96, 6), (160, 9), (256, 12))
_SAMPLED_PIXELS, _FEWEST_SAMPLED = 2_500_000, 40
_FEWEST_MARKED = 5
_RARER_ELSEWHERE, _FAR_RARER_ELSEWHERE = 5, 20  # times, at least
_MOST_EFFORT = 6
_NOISIEST = 48  # grey levels, root mean square; a looser likeness is a shape, not a stamp


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: Floats
    """Shaped (channels, side, side)."""
    corner: tuple[int, int] | None
    """Its top left pixel, or None if it wanders."""
    reach: float = 0
    """The largest distance that counts as a match."""
    lead: float = 0
    """How much more of its class than of the others it matches."""

    def match(self, images: Images) -> tuple[Floats, Floats]:
        """Return each image's least distance to the patch, and the window at that distance."""
        side = self.pixels.shape[-1]
        if self.corner:
            top, left = self.corner
            images = images[:, top : top + side, left : left + side]
        batches = gen_batches(len(images), max(1, 2**17 // images[0].size))
        windows = np.concatenate([self._nearest(images[batch]) for batch in batches])
        return np.sqrt(((windows - self.pixels) ** 2).mean(axis=(1, 2, 3))), windows

    def picture(self) -> Images:
        """Enlarge to a side that all window sizes divide, so that pictures stack."""
        zoom = np.lcm.reduce(_SIDES) // self.pixels.shape[-1]
        pixels = np.rint(np.moveaxis(self.pixels, 0, -1)).astype(np.uint8)
        return pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)

    def _nearest(self, images: Images) -> Floats:
        planes = np.ascontiguousarray(np.moveaxis(images, -1, 0), dtype=np.float32)
        side = self.pixels.shape[-1]
        windows = sliding_window_view(planes, (side, side), axis=(2, 3))
        distances = np.zeros(windows.shape[1:4], dtype=np.float32)
        for (channel, down, right), value in np.ndenumerate(self.pixels.astype(np.float32)):
            distances += np.square(windows[channel, ..., down, right] - value)
        best = distances.reshape(len(images), -1).argmin(axis=1)
        tops, lefts = np.unravel_index(best, distances.shape[1:])
        return np.moveaxis(windows[:, np.arange(len(images)), tops, lefts], 0, 1)


def find_patches(
    sample: Dataset, unmarked: Dataset, rng: np.random.Generator
) -> dict[int, list[Patch]]:
    """Return each class's patches, the likeliest first, passing over any in `unmarked`."""
    # With no unmarked images to rule them out, honest features would crowd out a rare stamp.
    rarer = _RARER_ELSEWHERE if len(unmarked) else _FAR_RARER_ELSEWHERE
    # A small sample is cheap to search, and has fewer marked images to go by, so try harder.
    effort = int(np.clip(_SAMPLED_PIXELS // sample.images[..., 0].size, 1, _MOST_EFFORT))
    sides = [side for side in _SIDES if side <= min(sample.images.shape[1:3])]
    leads: dict[int, list[Patch]] = {}
    for side, grid in product(sides, _GRIDS * effort):
        # One lead from each grid, since the wide ones favour honest features over a rare stamp.
        found = sorted(_leads(sample, side, grid, rarer, rng), key=lambda each: each[1].lead)
        for label, lead in dict(found).items():
            leads.setdefault(label, []).append(lead)

    patches = {}
    for label, tried in leads.items():
        own = sample.labels == label
        others = rng.permutation(np.flatnonzero(~own))[: 3 * own.sum()]
        controls = [sample.images[others], unmarked.images[unmarked.labels == label]]
        refined = [_refine(lead, sample.images[own], list(filter(len, controls))) for lead in tried]
        if found_often := [each for each in refined if each.lead * own.sum() >= _FEWEST_MARKED]:
            patches[label] = sorted(found_often, key=lambda patch: -patch.lead)
    return patches


def _leads(
    sample: Dataset, side: int, grid: tuple[int, int], rarer: int, rng: np.random.Generator
) -> Iterator[tuple[int, Patch]]:
    """Yield each class's most telling bucket, for patches that wander and for fixed ones."""
    windows = sliding_window_view(sample.images, (side, side), axis=(1, 2))
    buckets = _hash(windows, *grid, rng)
    places = np.arange(buckets[0].size, dtype=np.uint64).reshape(buckets.shape[1:])
    for wandering, keys in ((True, buckets), (False, buckets + places)):
        for label, key, lead in _telling_buckets(keys.reshape(len(keys), -1), sample.labels, rarer):
            own = np.flatnonzero(sample.labels == label)
            rows, tops, lefts = np.nonzero(keys[own] == key)
            pixels = windows[own[rows], tops, lefts].mean(axis=0)
            yield label, Patch(pixels, None if wandering else (tops[0], lefts[0]), lead=lead)


def _hash(windows: Images, width: int, dimensions: int, rng: np.random.Generator) -> Integers:
    """Put each window in a cell of a randomly turned and shifted grid."""
    size = windows[0, 0, 0].size
    axes = np.linalg.qr(rng.standard_normal((size, size)))[0][:, :dimensions] / width
    offsets = rng.random(axes.shape[1], dtype=np.float32)
    mixer = rng.integers(2**62, size=axes.shape[1])
    keys = np.empty(windows.shape[:3], dtype=np.int64)
    for batch in gen_batches(len(windows), max(1, 2**14 // keys[0].size)):
        flat = windows[batch].reshape(-1, size).astype(np.float32)
        cells = np.floor(flat @ axes.astype(np.float32) + offsets).astype(np.int64)
        keys[batch] = (cells @ mixer).reshape(-1, *keys.shape[1:])
    return keys.view(np.uint64)


def _telling_buckets(
    keys: Integers, labels: Integers, rarer: int
) -> Iterator[tuple[int, int, float]]:
    """For each class, find the bucket that holds most of its images and few of the others'."""
    ordered = np.sort(keys, axis=1)
    once_an_image: Mask = np.diff(ordered, axis=1, prepend=ordered[:, :1] + 1) != 0
    every_key, totals = np.unique(ordered[once_an_image], return_counts=True)
    for label in np.unique(labels):
        own = labels == label
        found, counts = np.unique(ordered[own][once_an_image[own]], return_counts=True)
        found, counts = found[counts >= _FEWEST_MARKED], counts[counts >= _FEWEST_MARKED]
        elsewhere = (totals[np.searchsorted(every_key, found)] - counts) / max(1, (~own).sum())
        lead = counts / own.sum() - rarer * elsewhere
        if lead.max(initial=0) > 0:
            yield int(label), found[lead.argmax()], float(lead.max())


def _refine(patch: Patch, own: Images, controls: list[Images]) -> Patch:
    distances, windows = patch.match(own)
    closest = np.argsort(distances)[: max(_FEWEST_MARKED, round(patch.lead * len(own)))]
    patch = replace(patch, pixels=windows[closest].mean(axis=0))

    inside, *outside = (np.sort(patch.match(images)[0]) for images in (own, *controls))
    # A stamp is there or it is not, so its matches are followed by a gap. A feature that is
    # merely typical of the class fades out, and pays for the images just beyond its reach.
    beyond = 1.3 * inside + 4
    share, nearly = (_share_within(inside, limit) for limit in (inside, beyond))
    reach = (inside + beyond) / 2
    by_chance = np.max([_share_within(distances, reach) for distances in outside], axis=0)
    lead = (share - _RARER_ELSEWHERE * by_chance - 2 * (nearly - share)) * (inside <= _NOISIEST)
    best = lead.argmax()
    return replace(patch, reach=reach[best], lead=lead[best])


def _share_within(sorted_distances: Floats, reach: Floats) -> Floats:
    return np.searchsorted(sorted_distances, reach, side="right") / len(sorted_distances)


def sample_to_search(train: Dataset, rng: np.random.Generator) -> Dataset:
    """Take equally many images of each class, without copies, which would share every window."""
    pixels = train.images[0, ..., 0].size
    per_class = max(_FEWEST_SAMPLED, _SAMPLED_PIXELS // pixels // len(train.classes))
    distinct = rng.permutation(np.unique(train.groups, return_index=True)[1])
    chosen = pd.Series(distinct).groupby(train.labels[distinct]).head(per_class)
    return train.take(np.sort(chosen))
