"""Prefilters: ways to rank training rows by how much they deserve to be dropped."""

from larp.registry import Registry

PREFILTERS = Registry(
    "prefilter",
    {
        "loss": "larp.prefilters.loss:OutOfFoldLoss",
        "column-shortcut": "larp.prefilters.column_shortcut:ColumnShortcut",
        "image-shortcut": "larp.prefilters.image_shortcut:ImageShortcut",
        "random": "larp.prefilters.reference:Random",
        "oracle": "larp.prefilters.reference:Oracle",
    },
)
