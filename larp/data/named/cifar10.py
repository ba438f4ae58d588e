"""CIFAR-10 (Krizhevsky, Nair and Hinton, 2009), from the binary version, which needs no pickle."""

import tarfile
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from larp.data.dataset import Dataset
from larp.data.fetch import Original, find_all

ARCHIVE = Original(
    "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    "sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
)
BATCHES = {
    "data_batch_1.bin": "sha256:cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5",
    "data_batch_2.bin": "sha256:a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed",
    "data_batch_3.bin": "sha256:bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67",
    "data_batch_4.bin": "sha256:014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48",
    "data_batch_5.bin": "sha256:755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add",
    "test_batch.bin": "sha256:8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b",
}
_CLASSES = [
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
]
# The pairs of Bahri, Jiang and Gupta (2020): airplane and bird, automobile and truck, and so on.
_LOOKALIKES = (2, 9, 0, 5, 7, 3, 8, 4, 6, 1)


def load() -> Dataset:
    """60,000 colour photographs of 32 × 32 pixels, in ten classes."""
    batches = [np.frombuffer(batch, np.uint8).reshape(-1, 1 + 3 * 32 * 32) for batch in _batches()]
    records = np.concatenate(batches)
    images = np.ascontiguousarray(records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1))
    is_test = np.arange(len(records)) >= len(records) - len(batches[-1])
    dataset = Dataset.build(images, np.array(_CLASSES)[records[:, 0]], is_test=is_test)
    return replace(dataset, lookalikes=_LOOKALIKES)


def _batches() -> list[bytes]:
    if unpacked := find_all(BATCHES):
        return [path.read_bytes() for path in unpacked]
    with tarfile.open(ARCHIVE.fetch()) as archive:
        contents = {
            PurePosixPath(member.name).name: file.read()
            for member in archive
            if (file := archive.extractfile(member))
        }
    return [contents[name] for name in BATCHES]
