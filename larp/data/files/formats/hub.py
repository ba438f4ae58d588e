"""How dataset hubs store images and class names in Arrow tables."""

import json
from collections.abc import Iterable, Iterator

import pyarrow as pa


def holds_images(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and {part.name for part in kind} == {"bytes", "path"}


def image_bytes(batches: Iterable[pa.Array]) -> Iterator[bytes]:
    for images in batches:
        for image in images:
            yield (image.is_valid and image["bytes"].as_py()) or b""


def class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """For each column of class numbers, their names. An unlabelled row's -1 has none."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in described.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and "names" in feature
    }
