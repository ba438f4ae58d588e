"""The `embedding` view: each image as the features that a network sees in it."""

from importlib.util import find_spec

from larp.arrays import Floats
from larp.data.backbone import Backbone
from larp.data.dataset import Dataset
from larp.data.embedding_cache import embed_once
from larp.data.views import scale_alike
from larp.learners.cnn import CNN

DEFAULT_BACKBONE = "facebook/dinov2-small"
_LARGEST_SIDE_FOR_PIXELS = 16


def is_tiny(rows: Dataset) -> bool:
    """Whether the images are so small that their pixels serve as well as any features."""
    return bool(max(rows.images.shape[1:3]) <= _LARGEST_SIDE_FOR_PIXELS)


def can_load_backbones() -> bool:
    return find_spec("transformers") is not None


def embedding(
    train: Dataset, *held_out: Dataset, backbone: str | None = DEFAULT_BACKBONE, side: int = 140
) -> list[Floats]:
    """Frozen features of a pretrained backbone, named as on the model hub or by its folder.

    Images are resized to `side` pixels. With no backbone, a CNN is trained on the training rows.
    """
    splits = [rows.images for rows in (train, *held_out)]
    if backbone is None:
        network = CNN(random_state=0).fit(train.images, train.labels)
        return scale_alike([network.transform(images) for images in splits])
    model = Backbone(backbone, side)
    return scale_alike([embed_once(model, images) for images in splits])
