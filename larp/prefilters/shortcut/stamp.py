"""Tell a stamp from an honest feature of a class, with no trusted rows to compare with.

Recurring in one class proves nothing: the hole of every zero is the same black. But an honest
feature varies, so that many images nearly have it, a little fainter or a little to one side. A
stamp is there or it is not.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import hypergeom

from larp.arrays import Images, Mask
from larp.prefilters.shortcut.evidence import FALSE_ALARMS
from larp.prefilters.shortcut.patch_search import Patch

_COMMON, _CRISP = 0.15, 32  # a share of the class, and a distance in grey levels
_CRISP_PER_VALUE = 4  # any edge loosely matches a patch of four grey values
# A near miss is within this many times the patch's reach and this many grey levels more,
# and no further from its place than this share of the image.
_LOOSER, _FAINTER, _ASIDE = 1.25, 16, 1 / 8
_MATCHES_PER_NEAR_MISS = 5
_UNSEEN_NEAR_MISSES = 2  # a few images may show none by luck
_BACKGROUND = 0.25  # a share of all pixels


def is_stamp(patch: Patch, images: Images, own: Mask) -> bool:
    """Judge a patch that was found in the `own` class of these images."""
    if patch.lead < _COMMON or patch.reach > min(_CRISP, _CRISP_PER_VALUE * patch.pixels.size):
        return False
    marked = own & (patch.match(images)[0] <= patch.reach)
    # In an image of few grey levels, the least change is a whole level of one pixel.
    level = 255 / max(1, int(np.count_nonzero(np.bincount(images.ravel()))) - 1)
    fainter = max(_FAINTER, level / patch.pixels.shape[-1])
    loose = replace(patch, reach=_LOOSER * patch.reach + fainter)
    near_miss = ~marked & _matches_nearby(loose, images)
    in_class = (near_miss[own].sum() + _UNSEEN_NEAR_MISSES) / own.sum()
    if marked[own].mean() < _MATCHES_PER_NEAR_MISS * max(in_class, near_miss[~own].mean()):
        return False
    # Fisher's exact test, allowing for every window that the search could have picked.
    alike = marked.sum() + near_miss[~own].sum()
    by_chance = hypergeom.sf(marked.sum() - 1, len(own), own.sum(), alike) * images[..., 0].size
    return bool(by_chance < FALSE_ALARMS) and not _is_background(loose, images)


def _matches_nearby(patch: Patch, images: Images) -> Mask:
    if patch.corner:
        shift, side = int(np.ceil(_ASIDE * max(images.shape[1:3]))), patch.pixels.shape[-1]
        down, across = (
            slice(max(0, start - shift), start + side + shift) for start in patch.corner
        )
        images = images[:, down, across]
    return replace(patch, corner=None).match(images)[0] <= patch.reach


def _is_background(patch: Patch, images: Images) -> bool:
    """Plain background never varies either, but much of every image has its colour."""
    colour, texture = patch.pixels.mean(axis=(1, 2)), patch.pixels.var(axis=(1, 2)).mean()
    squared_distances = np.square(images - colour.astype(np.float32)).mean(axis=-1) + texture
    return bool(np.mean(squared_distances <= patch.reach**2) >= _BACKGROUND)
