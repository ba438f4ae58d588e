"""What corruptions and prefilters have in common."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from larp.data.dataset import Modality


class Method(BaseModel):
    """Its fields are its parameters: a configuration sets them, and they are checked at once."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    modalities: ClassVar[tuple[Modality, ...]] = ("table", "images")
