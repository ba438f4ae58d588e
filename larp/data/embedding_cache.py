"""Keep each image's features on disk, so that any later split, seed or study finds them."""

import hashlib
import sqlite3
from contextlib import closing

import numpy as np
from filelock import FileLock

from larp.arrays import Floats, Images
from larp.data.backbone import Backbone
from larp.home import state_folder

_BATCH = 32


def embed_once(backbone: Backbone, images: Images) -> Floats:
    """An interrupted run keeps its finished batches, and workers never repeat each other's."""
    path = state_folder("embeddings") / f"{backbone.fingerprint}.sqlite"
    keys = [_key(image) for image in images]
    with FileLock(path.with_suffix(".lock")), closing(sqlite3.connect(path)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS features (image BLOB PRIMARY KEY, vector BLOB)")
        known = {key for (key,) in cache.execute("SELECT image FROM features")}
        new = list({key: row for row, key in enumerate(keys) if key not in known}.values())
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            vectors = zip(batch, backbone.embed(images[batch]), strict=True)
            with cache:
                cache.executemany(
                    "INSERT INTO features VALUES (?, ?)",
                    [(keys[row], vector.tobytes()) for row, vector in vectors],
                )
        found = (cache.execute("SELECT vector FROM features WHERE image = ?", [k]) for k in keys)
        return np.array([np.frombuffer(result.fetchone()[0], np.float32) for result in found])


def _key(image: Images) -> bytes:
    return hashlib.sha256(repr(image.shape).encode() + image.tobytes()).digest()
