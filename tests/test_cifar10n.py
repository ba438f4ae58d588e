import zipfile

import numpy as np
import pooch
import pytest
import torch
import toys

from larp.corruptions import cifar10n
from larp.corruptions.cifar10n import Cifar10N
from larp.data.dataset import Dataset
from larp.data.fetch import Original, find
from larp.errors import LarpError

TRUTH = np.arange(30) % 10
IMAGES = Dataset.build(np.zeros((30, 32, 32, 3), np.uint8), TRUTH)


@pytest.fixture
def makers_file(tmp_path, monkeypatch):
    """Like theirs, a torch file of numpy 1 arrays. It covers the first 20 images."""
    worst = np.r_[5, 5, TRUTH[2:20]]
    torch.save({"clean_label": TRUTH[:20], "worse_label": worst}, tmp_path / "new.pt")
    path = tmp_path / "human.pt"
    with zipfile.ZipFile(tmp_path / "new.pt") as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core", b"numpy.core"))
    monkeypatch.setenv("LARP_DATA", str(tmp_path))
    checksum = f"sha256:{pooch.file_hash(path)}"
    monkeypatch.setattr(cifar10n, "ORIGINAL", Original(path.as_uri(), checksum))


@pytest.mark.usefixtures("makers_file")
def test_labels_follow_the_ids_and_test_images_keep_theirs():
    rows = IMAGES.take(np.array([27, 1, 4, 0, 9]))
    corrupted, touched = Cifar10N(labels="worst").corrupt(rows, np.random.default_rng(0))
    assert corrupted.labels.tolist() == [7, 5, 4, 5, 9]
    assert touched.tolist() == [False, True, False, True, False]


@pytest.mark.usefixtures("makers_file")
@pytest.mark.parametrize("rows", [toys.photos(), Dataset.build(IMAGES.images, (TRUTH + 1) % 10)])
def test_other_images_are_refused(rows):
    with pytest.raises(LarpError, match="the dataset 'cifar10'"):
        Cifar10N(labels="worst").corrupt(rows, np.random.default_rng(0))


@pytest.mark.parametrize(("labels", "wrong"), [("aggregate", 4505), ("worst", 20104)])
def test_the_published_numbers_of_mistakes(labels, wrong, real_cifar10):
    if not (find(*cifar10n.CSV_COPY) or find(cifar10n.ORIGINAL.name, cifar10n.ORIGINAL.checksum)):
        pytest.skip("LARP_DATA does not hold CIFAR-10N")
    touched = Cifar10N(labels=labels).corrupt(real_cifar10, np.random.default_rng(0)).touched
    assert touched.sum() == wrong
