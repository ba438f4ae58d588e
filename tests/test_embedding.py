import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from threading import Barrier, get_ident

import numpy as np
import pytest
import torch
import toys

import larp
from larp.data.backbone import Backbone
from larp.data.embedding import embedding
from larp.data.embedding_cache import embed_once
from larp.errors import LarpError

transformers = pytest.importorskip("transformers")

ROWS = toys.photos(40, side=20)
FULL_SIZE = toys.photos(3, side=56).images
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 56}
VIT = TINY | {"intermediate_size": 16, "patch_size": 8}
TEXT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 8}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}


def class_token(outputs):
    return outputs.last_hidden_state[:, 0]


def pooled(outputs):
    return outputs.pooler_output.flatten(1)


def mean(outputs):
    return outputs.last_hidden_state.mean(dim=1)


# Each one's settings, and the output that its makers classify by.
ARCHITECTURES = {
    "dinov2": (TINY, class_token),
    "dinov2_with_registers": (VIT, class_token),
    "dinov3_vit": (VIT, class_token),
    "vit": (VIT, class_token),
    "vit_mae": (VIT, class_token),
    "clip": ({"vision_config": VIT, "text_config": TEXT}, class_token),
    "siglip": ({"vision_config": VIT, "text_config": TEXT}, pooled),
    "beit": (VIT, pooled),
    "ijepa": (VIT, mean),
    "swin": ({"embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1], "image_size": 56}, pooled),
    "convnext": (STAGES | {"num_stages": 2}, pooled),
    "resnet": (STAGES | {"embedding_size": 4}, pooled),
}


def make_model(architecture="dinov2", seed=0):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(architecture, **ARCHITECTURES[architecture][0])
    return transformers.AutoModel.from_config(config).eval()


def save_model(folder, architecture="dinov2", seed=0):
    make_model(architecture, seed).save_pretrained(folder)
    return str(folder)


def features_by_transformers(architecture, processor, images):
    model = make_model(architecture)
    model.config.mask_ratio = 0.0
    pixels = processor(list(images), do_resize=False, do_center_crop=False, return_tensors="pt")
    with torch.no_grad():
        outputs = getattr(model, "vision_model", model)(pixels["pixel_values"])
    return pytest.approx(ARCHITECTURES[architecture][1](outputs).numpy(), abs=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_features_are_those_that_the_model_was_made_to_give(architecture, tmp_path):
    processor = transformers.ViTImageProcessor(**IMAGENET)
    found = Backbone(save_model(tmp_path, architecture), 56).embed(FULL_SIZE)
    assert found == features_by_transformers(architecture, processor, FULL_SIZE)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_at_any_side_features_see_every_corner_and_are_not_random(architecture, tmp_path):
    backbone, images = Backbone(save_model(tmp_path, architecture), 38), FULL_SIZE[[0] * 5]
    for image, (down, across) in zip(
        images, product([slice(3), slice(-3, None)], repeat=2), strict=False
    ):
        image[down, across] = 255
    features = backbone.embed(images)
    assert (features[:4] != features[4]).any(axis=1).all()
    assert np.array_equal(backbone.embed(images), features)


@pytest.mark.parametrize("file", ["preprocessor_config.json", "processor_config.json"])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ViT", {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.9, 0.5, 0.2]}),
        ("ViT", {"do_normalize": False, "rescale_factor": 0.01}),
        ("CLIP", {}),
        ("MobileViT", {"do_flip_channel_order": True}),
    ],
)
def test_pixels_are_scaled_as_the_models_own_processor_would(kind, settings, file, tmp_path):
    saved = settings | {"image_processor_type": f"{kind}ImageProcessor"}
    nested = saved if file.startswith("pre") else {"image_processor": saved}
    (tmp_path / file).write_text(json.dumps(nested))
    processor = getattr(transformers, saved["image_processor_type"])(**settings)
    found = Backbone(save_model(tmp_path), 56).embed(FULL_SIZE)
    assert found == features_by_transformers("dinov2", processor, FULL_SIZE)


def test_scaling_is_read_even_if_the_processor_needs_torchvision(tmp_path):
    settings = {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.9, 0.5, 0.2]}
    saved = settings | {"image_processor_type": "DINOv3ViTImageProcessor"}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(saved))
    processor = transformers.ViTImageProcessor(**settings)
    found = Backbone(save_model(tmp_path, "dinov3_vit"), 56).embed(FULL_SIZE)
    assert found == features_by_transformers("dinov3_vit", processor, FULL_SIZE)


def save_without(folder, architecture, missing):
    model = make_model(architecture)
    weights = {name: each for name, each in model.state_dict().items() if missing not in name}
    model.save_pretrained(folder, state_dict=weights)
    return str(folder)


def test_missing_weights_are_refused_unless_the_features_need_none_of_them(tmp_path):
    with pytest.raises(LarpError, match="lack some weights"):
        Backbone(save_without(tmp_path / "broken", "vit", "projection"), 56).embed(FULL_SIZE)
    whole, headless = save_model(tmp_path, "vit"), save_without(tmp_path / "less", "vit", "pooler")
    assert Backbone(headless, 56).embed(FULL_SIZE) == pytest.approx(
        Backbone(whole, 56).embed(FULL_SIZE)
    )


def test_a_model_of_text_is_refused(tmp_path):
    transformers.BertModel(transformers.BertConfig(**TEXT)).save_pretrained(tmp_path)
    with pytest.raises(LarpError, match="does not take images"):
        Backbone(str(tmp_path), 56).embed(FULL_SIZE)


def test_features_stored_by_an_earlier_version_are_not_reused():
    assert Backbone("facebook/vit-mae-base", 140).fingerprint != "13ea1d4c12326f7350fea7c8"


def test_a_backbone_is_loaded_from_a_folder(tmp_path):
    backbone = save_model(tmp_path)
    train, held_out = embedding(ROWS, ROWS.take(np.array([7, 3])), backbone=backbone, side=32)
    assert train.shape == (40, 16)
    assert len(np.unique(train, axis=0)) == 40
    assert np.array_equal(held_out, train[[7, 3]])


def test_each_image_is_embedded_once_until_the_model_changes(tmp_path, monkeypatch):
    backbone, embed, seen = save_model(tmp_path), Backbone.embed, []
    monkeypatch.setattr(Backbone, "embed", lambda self, x: seen.extend(x) or embed(self, x))

    embedding(ROWS.take(np.arange(30).repeat(2)), backbone=backbone)
    (first,) = embedding(ROWS, backbone=backbone)
    assert len(seen) == 40

    (second,) = embedding(ROWS, backbone=save_model(tmp_path, seed=1))
    assert len(seen) == 80
    assert not np.allclose(first, second)


def test_workers_embed_side_by_side_and_repeat_nothing(tmp_path, monkeypatch):
    seen, both_busy = [], Barrier(2, timeout=30)

    def embed(self, images):
        if get_ident() not in dict(seen):
            both_busy.wait()
        seen.extend((get_ident(), image) for image in images)
        return images[:, 0, 0].astype(np.float32)

    monkeypatch.setattr(Backbone, "embed", embed)
    with ThreadPoolExecutor(2) as workers:
        found = workers.map(embed_once, [Backbone(str(tmp_path), 7)] * 2, [ROWS.images] * 2)
    assert [np.array_equal(each, ROWS.images[:, 0, 0]) for each in found] == [True, True]
    assert len(seen) == 40


def test_grey_images_are_taken_as_colour(tmp_path):
    backbone, grey = save_model(tmp_path), ROWS.images[..., :1]
    default = Backbone(backbone, 28).embed(grey)
    assert Backbone(backbone, 28).embed(grey.repeat(3, axis=-1)) == pytest.approx(default)


def test_the_findings_name_the_backbone(tmp_path):
    backbone = save_model(tmp_path)
    findings = larp.score(ROWS.images, ROWS.labels, backbone=backbone).attrs["findings"]
    assert any(tmp_path.name in text for text in findings)


def test_a_backbone_that_cannot_be_loaded_is_never_replaced(tmp_path):
    with pytest.raises(LarpError, match="Cannot load the backbone"):
        larp.score(ROWS.images, ROWS.labels, backbone=str(tmp_path))


def test_without_a_backbone_a_cnn_learns_features_that_separate_the_classes():
    train, test = toys.photos(100), toys.photos(50, seed=1)
    known, queries = embedding(train, test, backbone=None)
    nearest = np.linalg.norm(queries[:, None] - known, axis=-1).argmin(axis=1)
    assert (train.labels[nearest] == test.labels).mean() > 0.9
