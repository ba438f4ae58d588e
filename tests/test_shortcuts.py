from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import toys
from PIL import Image
from sklearn.metrics import f1_score, mutual_info_score

from larp.corruptions.imbalance import Imbalance
from larp.corruptions.label_noise import Flip, NextClass
from larp.corruptions.shortcut import Shortcut, class_colours
from larp.corruptions.tint import Tint
from larp.data.dataset import Dataset
from larp.data.splits import hold_out
from larp.prefilters.shortcut import ShortcutFinder
from larp.prefilters.shortcut.patch import suspect_patches


def find(dataset, corruption, trusted_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    trusted, clean = hold_out(dataset, trusted_rows, rng)
    train, marked = corruption.corrupt(clean, rng)
    return train, marked, ShortcutFinder().score(train, corruption.match(trusted, rng), seed)


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("rate", [0.3, 0.9])
def test_a_leaking_column_is_named_and_made_useless_without_being_reversed(rate, noise):
    train, _, scores = find(toys.table(8000), Shortcut(rate=rate, noise=noise))
    cue = train.table.cue.round().astype(int) if noise else train.table.cue
    kept = ~scores.flagged
    assert ["'cue'" in finding.text for finding in scores.findings] == [True]
    assert scores.flagged.mean() == pytest.approx(rate, abs=0.07)
    left = mutual_info_score(train.labels[kept], cue[kept].astype(str))
    assert left < 0.06 * mutual_info_score(train.labels, cue.astype(str))


def test_adult_keeps_its_honest_columns(real_adult):
    _, _, scores = find(real_adult, Shortcut(rate=0.9), trusted_rows=1000)
    assert ["'cue'" in finding.text for finding in scores.findings] == [True]


@pytest.mark.parametrize(
    "corruption",
    [
        Shortcut(rate=0.5),
        Shortcut(rate=0.1, wandering=True),
        Shortcut(rate=0.9, wandering=True, textured=True, noise=0.06),
    ],
    ids=repr,
)
def test_a_patch_is_found_wherever_it_is(corruption):
    _, marked, scores = find(toys.photos(1200), corruption)
    assert "A patch" in scores.findings[0].text
    assert f1_score(marked, scores.flagged) > 0.97


def test_the_pictures_show_the_patches():
    _, _, scores = find(toys.photos(1200), Shortcut(rate=0.5, wandering=True))
    colours = scores.findings[0].pictures.mean(axis=(1, 2))
    assert colours == pytest.approx(255 * class_colours(4), abs=2)


def test_a_tint_is_found_and_not_called_a_patch():
    _, marked, scores = find(toys.photos(1200), Tint(rate=0.5, strength=0.3))
    assert "Overall colour" in scores.findings[0].text
    assert f1_score(marked, scores.flagged) > 0.9


@pytest.mark.parametrize(
    "corruption",
    [Flip(rate=0), Flip(rate=0.3), NextClass(rate=0.3), Imbalance(rate=0.98)],
    ids=repr,
)
@pytest.mark.parametrize("modality", ["table", "images"])
def test_other_damage_is_not_a_shortcut(corruption, modality, digits):
    _, _, scores = find(toys.table(3000) if modality == "table" else digits, corruption, 200)
    assert scores.findings == ()
    assert not scores.flagged.any()


def test_noise_with_a_rare_class_is_not_a_shortcut():
    alarms = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(2000, 10))).assign(id=np.arange(2000).astype(str))
        rows = Dataset.build(table, rng.random(2000) < 0.01)
        alarms += len(find(rows, Flip(rate=0), seed=seed)[2].findings)
    assert alarms == 0


def test_a_leak_in_two_columns_costs_no_more_rows_than_in_one():
    rng, shortcut = np.random.default_rng(0), Shortcut(rate=0.5)
    splits = shortcut.corrupt(toys.table(6000), rng).rows, shortcut.match(toys.table(seed=1), rng)
    doubled = [replace(rows, features=rows.table.assign(again=rows.table.cue)) for rows in splits]
    scores = ShortcutFinder().score(*doubled, seed=0)
    assert len(scores.findings) == 2
    assert scores.flagged.mean() == pytest.approx(0.5, abs=0.04)


def test_a_tint_on_photographs_is_not_called_a_patch(real_cifar10):
    _, marked, scores = find(real_cifar10.take(np.arange(5000)), Tint(rate=0.9), 1000)
    assert "Overall colour" in scores.findings[0].text
    assert f1_score(marked, scores.flagged) > 0.99


def test_copies_do_not_make_an_idle_column_a_shortcut():
    rng = np.random.default_rng(0)
    copies = np.arange(1500).repeat(4)
    table, labels = pd.DataFrame(rng.normal(size=(1500, 10))), rng.integers(5, size=1500)
    rows = Dataset.build(table.iloc[copies], labels[copies])
    assert [find(rows, Flip(rate=0), 1500, seed)[2].findings for seed in range(5)] == [()] * 5


def some(dataset, count, seed):
    return dataset.take(np.random.default_rng(seed).permutation(len(dataset))[:count])


def enlarged(rows, resampling):
    images = [Image.fromarray(image[..., 0]).resize((24, 24), resampling) for image in rows.images]
    return replace(rows, features=np.array(images)[..., np.newaxis])


LOOKS = {
    "untouched": lambda rows: rows,
    "two classes": lambda rows: rows.take(rows.labels < 2),
    "black and white": lambda rows: replace(rows, features=rows.images // 128 * 255),
    "blocky": lambda rows: enlarged(rows, Image.Resampling.NEAREST),
    "smooth": lambda rows: enlarged(rows, Image.Resampling.BICUBIC),
}


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("count", [200, 900])
def test_no_watermark_is_named_in_clean_digits(look, count, digits):
    assert suspect_patches(LOOKS[look](some(digits, count, seed=count)), seed=count) == ()


def test_no_watermark_is_named_in_a_few_clean_photographs(real_cifar10):
    assert suspect_patches(some(real_cifar10, 200, seed=0), seed=0) == ()


@pytest.mark.parametrize("stamp", [{}, {"wandering": True}, {"noise": 0.05}], ids=str)
@pytest.mark.parametrize("label", [0, 7])
def test_a_watermark_is_named_in_its_class_alone(stamp, label, digits):
    stamped, marked = Shortcut(rate=0.3, **stamp).corrupt(digits, np.random.default_rng(0))
    marked &= digits.labels == label
    images = np.where(marked.reshape(-1, 1, 1, 1), stamped.images, digits.images)
    (finding,) = suspect_patches(replace(digits, features=images), seed=0)
    assert finding.text.endswith(f"1 of 10 classes: {label}.")


def test_a_plain_square_on_a_whole_class_is_named_and_pictured(digits):
    images = digits.images.copy()
    images[digits.labels == 0, :3, :3] = 255
    (finding,) = suspect_patches(replace(digits, features=images), seed=0)
    assert finding.text.endswith("1 of 10 classes: 0.")
    assert (finding.pictures == 255).all()


def test_the_straight_edge_of_a_few_ones_is_not_a_watermark(digits):
    assert not any(suspect_patches(some(digits, 120, seed), seed) for seed in range(10))
