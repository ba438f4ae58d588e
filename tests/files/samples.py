"""Small inputs that the tests of the readers share."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from larp.data.files import ReadOptions, read_source

CLEAN = """\
town,weight,visits,seen,insured,label
Zürich,1250.5,3,2024-01-31,true,well
São Paulo,-12.25,0,2024-02-03,false,ill
Zürich,7.125,12,2023-12-01,true,well
Oslo,,4,2024-03-15,false,ill
Oslo,3000,1,,true,well
Zürich,0.5,2,2024-07-04,true,ill
"""


def read(data, **options):
    return read_source(data, ReadOptions(**options))


def save(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def one_column(values, labels=None):
    labels = labels or [("ill", "well")[row % 2] for row in range(len(values))]
    return pd.DataFrame({"x": values, "label": labels})


def noted(source, *words):
    return any(all(word in note for word in words) for note in source.notes)


def class_of_each(dataset):
    return [dataset.classes[code] for code in dataset.labels]


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.table, other.table)
    assert class_of_each(one) == class_of_each(other)
    assert one.classes == other.classes


def png(seed, size=(8, 8)):
    pixels = np.random.default_rng(seed).integers(256, size=(*size[::-1], 3), dtype=np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG")
    return encoded.getvalue()


def save_images(root, names, size=(8, 8), first_seed=0):
    for seed, name in enumerate(names, first_seed):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(png(seed, size))
    return root


def save_hub_parquet(path, images, labels, names):
    features = {"image": {"_type": "Image"}, "label": {"names": names, "_type": "ClassLabel"}}
    table = pa.table(
        {"image": [{"bytes": image, "path": None} for image in images], "label": labels},
        pa.schema(
            {
                "image": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
                "label": pa.int64(),
            },
            metadata={"huggingface": json.dumps({"info": {"features": features}})},
        ),
    )
    pq.write_table(table, path, row_group_size=3)
    return path


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
