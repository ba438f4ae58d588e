"""Prefilters: ways to rank training rows by how much they deserve to be dropped."""

from larp.registry import Registry

PREFILTERS = Registry(
    "prefilter",
    {
        "loss": "larp.prefilters.loss:OutOfFoldLoss",
        "shortcut": "larp.prefilters.shortcut:ShortcutFinder",
        "random": "larp.prefilters.reference:Random",
        "oracle": "larp.prefilters.reference:Oracle",
    },
)
