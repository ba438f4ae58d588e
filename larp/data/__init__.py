"""Datasets, their splits, and the views that learners and prefilters take of them."""

from larp.registry import Registry

DATASETS = Registry(
    "dataset",
    {
        "digits": "larp.data.named.digits:load",
        "adult": "larp.data.named.adult:load",
        "cifar10": "larp.data.named.cifar10:load",
    },
)

VIEWS = Registry(
    "view",
    {
        "columns": "larp.data.views:columns",
        "pixels": "larp.data.views:pixels",
        "embedding": "larp.data.embedding:embedding",
    },
)
