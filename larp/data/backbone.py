"""A pretrained image model, loaded with transformers only when an image needs it."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from larp.arrays import Floats, Images
from larp.errors import LarpError

if TYPE_CHECKING:
    from larp.data.image_model import ImageModel

_FEATURES_VERSION = 2
"""Raise it when any model's features change, so that stored ones are not reused."""


@dataclass(frozen=True)
class Backbone:
    name: str
    """On the model hub, or a folder."""
    side: int

    @property
    def fingerprint(self) -> str:
        """Changes if the files in a model's folder do."""
        folder = Path(self.name).expanduser()
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        identity = (_FEATURES_VERSION, self.name, self.side, stamps)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:24]

    def embed(self, images: Images) -> Floats:
        return self._model.embed(images)

    @cached_property
    def _model(self) -> "ImageModel":
        if find_spec("transformers") is None:
            raise LarpError(
                f"The backbone {self.name!r} needs transformers: "
                "pip install 'larp-prefilter[backbones]'."
            )
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from larp.data.image_model import ImageModel

        source = os.path.expanduser(self.name)  # noqa: PTH111 (a hub name is not a path)
        try:
            return ImageModel.load(source, self.side)
        except (ImportError, OSError, RuntimeError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise LarpError(
                f"Cannot load the backbone {self.name!r}: {cause} Give an image model's name on "
                "the hub or its folder, or ask for no backbone."
            ) from error
