"""Run an image model of transformers as its makers meant, whatever its architecture."""

import inspect
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
import transformers
from PIL import Image
from transformers import AutoImageProcessor, AutoModel
from transformers.models.auto.image_processing_auto import get_image_processor_config
from transformers.utils import logging

from larp.arrays import Floats, Images
from larp.learners.devices import choose_device

_IMAGENET_SCALING = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_SCALING = ("do_rescale", "rescale_factor", "do_normalize", *_IMAGENET_SCALING)
_CLASS_TOKENS = ("cls_token", "class_embedding")


@dataclass(frozen=True)
class ImageModel:
    network: Any
    side: int
    colours: torch.Tensor
    """What the network expects for black, red, green and blue."""
    pooler_is_trained: bool

    @classmethod
    def load(cls, source: str, side: int) -> Self:
        """Raise a ValueError for a model whose features would mean nothing."""
        trial = np.random.default_rng(0).integers(256, size=(1, 8, 8, 3), dtype=np.uint8)
        for at_own_size in (False, True):  # Some models take no other.
            # Loaded afresh, since a size that fails leaves a Swin's windows changed.
            network, pooler_is_trained = _load_network(source)
            used = _side(network.config, side, at_own_size)
            colours = _expected_colours(source).to(network.device)
            model = cls(network, used, colours, pooler_is_trained)
            try:
                first, second = model.embed(trial), model.embed(trial)
            except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
                failure = error
                continue
            if not np.allclose(first, second, atol=1e-3 * np.abs(first).max()):
                raise ValueError("It gives the same image other features each time.")
            return model
        raise ValueError(f"It gives no features for a plain image ({failure}).") from failure

    def embed(self, images: Images) -> Floats:
        # Grey becomes colour, and an alpha channel is left out.
        pixels = images[..., :3] if images.shape[-1] >= 3 else images[..., :1].repeat(3, axis=-1)
        batch = torch.tensor(pixels, device=self.colours.device).permute(0, 3, 1, 2) / 255
        batch = torch.nn.functional.interpolate(batch, self.side, mode="bicubic", antialias=True)
        black, primaries = self.colours[0], self.colours[1:]
        batch = (batch.clamp(0, 1).movedim(1, -1) @ (primaries - black) + black).movedim(-1, 1)
        with torch.inference_mode():
            outputs = self.network(batch, **self._options(len(batch)))
        return np.asarray(self._summary(outputs).cpu(), dtype=np.float32)

    def _options(self, rows: int) -> dict[str, Any]:
        config, options = self.network.config, dict[str, Any]()
        if "interpolate_pos_encoding" in inspect.signature(self.network.forward).parameters:
            options["interpolate_pos_encoding"] = True
        if (
            config.model_type == "vit_mae"
        ):  # It shuffles its patches by this, even if it hides none.
            patches = (self.side // config.patch_size) ** 2
            options["noise"] = torch.arange(patches, device=self.colours.device).expand(rows, -1)
        return options

    def _summary(self, outputs: Any) -> torch.Tensor:
        """The class token if there is one, else the model's own pooling, else the mean."""
        states: torch.Tensor = outputs.last_hidden_state
        names = (name for name, _ in self.network.named_parameters())
        if (
            states.ndim == 3
            and any(name.endswith(_CLASS_TOKENS) for name in names)
            and not getattr(self.network.config, "use_mean_pooling", False)
        ):
            return states[:, 0]
        pooled: torch.Tensor | None = outputs.get("pooler_output")
        if pooled is not None and self.pooler_is_trained:
            return pooled.flatten(1)
        return states.mean(dim=1 if states.ndim == 3 else (2, 3))


@contextmanager
def _quietly() -> Iterator[None]:
    """Each worker's progress bars and remarks would tear through the study's own."""
    logging.disable_progress_bar()
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


@_quietly()
def _load_network(source: str) -> tuple[Any, bool]:
    """Also say if its pooler is trained: transformers makes up the weights that files lack."""
    whole, report = AutoModel.from_pretrained(source, dtype="float32", output_loading_info=True)
    network = getattr(whole, "vision_model", whole)  # the image half of a CLIP
    if network.main_input_name != "pixel_values":
        raise ValueError("It does not take images.")
    if network.config.is_encoder_decoder:
        raise ValueError("It describes the objects in an image, and not the whole.")
    used = set(network.parameters())
    made_up = [
        name
        for name, weights in whole.named_parameters()
        # Scales and biases start at 1 and 0, and a mask token serves only in training.
        if name in report["missing_keys"] and weights in used and weights.ndim > 1
        if not name.endswith("mask_token")
    ]
    if needed := [name for name in made_up if "pooler" not in name]:
        raise ValueError(f"Its files lack some weights, such as {needed[0]}.")
    if network.config.model_type == "vit_mae":
        network.config.mask_ratio = 0.0
    return network.to(choose_device()).eval(), not made_up


def _side(config: Any, wanted: int, at_own_size: bool) -> int:
    """A whole number of patches, since the remainder of an image would be cut off."""
    if at_own_size:
        return int(np.max(getattr(config, "image_size", wanted)))
    patch = int(np.max(getattr(config, "patch_size", 1)))
    return math.ceil(wanted / patch) * patch


@_quietly()
def _expected_colours(source: str) -> torch.Tensor:
    """Ask the model's own processor, since they differ in range, scaling and channel order."""
    saved = _IMAGENET_SCALING | get_image_processor_config(source)
    try:
        processor = AutoImageProcessor.from_pretrained(source)
    except (ImportError, OSError, ValueError):  # None was saved, or it needs torchvision.
        scaling = {key: saved[key] for key in _SCALING if key in saved}
        processor = transformers.ViTImageProcessor(**scaling)
    swatches = [Image.new("RGB", (64, 64), name) for name in ("black", "red", "lime", "blue")]
    pixels: torch.Tensor = processor(swatches, return_tensors="pt")["pixel_values"]
    if pixels.ndim != 4:
        raise ValueError("It does not take whole images.")
    return pixels.flatten(2).median(dim=2).values.float()
