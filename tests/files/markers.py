"""Inputs in every format, each cell of which holds a marker of its own, and a search for them."""

import base64
import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
import struct
import zipfile
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from files.samples import as_csv
from openpyxl import Workbook
from PIL import Image, PngImagePlugin

_MARKER = re.compile(rb"zq[a-p]{8}")
_UNPACK = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}


@dataclass
class Planter:
    """Remembers, for each row in order, what must vanish with it. Ids and classes need not."""

    folder: object
    rng: np.random.Generator
    size: int
    secrets: list = field(default_factory=list)

    def marker(self):
        text = "zq" + "".join(self.rng.choice(list("abcdefghijklmnop"), 8))
        self.secrets[-1].add(text)
        return text

    def row(self):
        """Some have no label. Of the others, one in seven has the wrong one."""
        self.secrets.append(set())
        number = len(self.secrets) - 1
        x = round(number % 2 * 4 + self.rng.normal(), 12)
        self.secrets[-1].add(x)
        label = "" if number % 13 == 5 else ("ill", "well")[(number + (number % 7 == 6)) % 2]
        return {"case": f"P-{number:03}", "x": x, "note": self.marker(), "label": label}

    def rows(self):
        return [self.row() for _ in range(self.size)]

    def odd_line(self, *cells):
        """`...` stands for a marker."""
        self.secrets.append(set())
        return [self.marker() if cell is ... else cell for cell in cells]

    def grid(self, *, ragged):
        lines = [["case", "x", "label", "note"]]
        for _ in range(self.size):
            row = self.row()
            lines.append([row[name] for name in lines[0]])
            if self.rng.random() < 0.1:
                short = [("P-999", ..., ...), (...,)] if ragged else []
                shapes = [*short, (..., "", "", ""), (..., ..., "", ...)]
                lines.append(self.odd_line(*shapes[self.rng.integers(len(shapes))]))
        return [*lines, self.odd_line("Total", ..., ..., ...)]

    def image(self, row):
        about, encoded = PngImagePlugin.PngInfo(), io.BytesIO()
        about.add_text("note", self.marker())
        pixels = np.clip(60 + 30 * row["x"] + self.rng.normal(0, 9, (8, 8)), 0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(encoded, "PNG", pnginfo=about)
        content = encoded.getvalue() if len(self.secrets) % 17 else self.marker().encode()
        self.secrets[-1].add(hashlib.sha256(content).hexdigest().encode())
        return content


TABLE = {"id": "case", "ignore": ["note"]}


def delimited(name, plant, encoding="utf-8"):
    text = as_csv(plant.grid(ragged=True), delimiter="\t" if ".tsv" in name else ",")
    return _packed(plant.folder / name, text.encode(encoding)), TABLE | {"encoding": encoding}


def json_lines(name, plant):
    rows = [plant.row() | {"note": {"tags": [plant.marker()]}} for _ in range(plant.size)]
    return _packed(plant.folder / name, "\n".join(map(json.dumps, rows)).encode()), TABLE


def workbook(plant):
    book = Workbook()
    for line in plant.grid(ragged=False):
        book.active.append(line)
    book.active.column_dimensions["D"].hidden = True
    book.create_sheet("notes").append(_all_markers(plant))
    book.properties.description = str(plant.folder)
    book.save(plant.folder / "rows.xlsx")
    return plant.folder / "rows.xlsx", TABLE


def frame(plant, index=("ward", "bed")):
    names = ("ward", "bed", "grade")
    rows = [plant.row() | {name: plant.marker() for name in names} for _ in range(plant.size)]
    table = pd.DataFrame(rows).astype(dict.fromkeys(("note", "ward", "bed"), "category"))
    table["grade"] = pd.Categorical(table.grade, ordered=True)
    table = table.set_index(list(index))
    table.attrs = {"source": str(plant.folder), "notes": table.note.tolist()}
    return table, {"id": "case", "ignore": ["note", *names]}


def pandas_parquet(plant):
    table, options = frame(plant, index=["ward"])
    table.to_parquet(plant.folder / "rows.parquet", compression=None, row_group_size=16)
    return plant.folder / "rows.parquet", options


def nested_parquet(plant):
    rows = plant.rows()
    notes = [row["note"] for row in rows]
    words, ends = pa.array(notes).dictionary_encode(), list(range(len(rows) + 1))
    inner = pa.StructArray.from_arrays([words], fields=[_described("word", words, notes)])
    nested = {
        "struct": inner,
        "list": pa.ListArray.from_arrays(ends, inner),
        "large": pa.LargeListArray.from_arrays(ends, words),
        "fixed": pa.FixedSizeListArray.from_arrays(words, 1),
        "map": pa.MapArray.from_arrays(ends, pa.array(["key"] * len(rows)), words),
        "speaker": pa.array(ends[:-1]),
    }
    table = pa.Table.from_pylist(rows)
    for name, column in nested.items():
        table = table.append_column(_described(name, column, notes), column)
    features = {"speaker": {"names": notes, "_type": "ClassLabel"}}
    metadata = {
        "huggingface": json.dumps({"info": {"features": features, "source": str(plant.folder)}}),
        "made from": f"the file {plant.folder}/rows.csv",
        **{f"remark {number}": f"see {note}" for number, note in enumerate(notes)},
    }
    path = plant.folder / "rows.parquet"
    pq.write_table(table.replace_schema_metadata(metadata), path, 16, compression="none")
    return path, {"id": "case", "ignore": ["note", *nested]}


def embedded_images(plant):
    rows = []
    for _ in range(plant.size):
        row = plant.row()
        path = plant.folder / plant.marker() / f"{row['case']}.png"
        rows.append(row | {"image": {"bytes": plant.image(row), "path": str(path)}})
    pq.write_table(pa.Table.from_pylist(rows), plant.folder / "hub.parquet", compression="none")
    return plant.folder / "hub.parquet", {}


def image_folder(plant):
    by_path = {}
    for _ in range(plant.size):
        row = plant.row()
        path = plant.folder / "photos" / row["label"] / f"{row['case']}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(plant.image(row))
        by_path[path.as_posix()] = plant.secrets[-1]
    plant.secrets[:] = [by_path[path] for path in sorted(by_path)]
    return plant.folder / "photos", {}


def image_paths(suffix, plant):
    """Absolute paths, inside the table's folder and outside it. Some images are missing."""
    rows = []
    for number in range(plant.size):
        row = plant.row()
        path = plant.folder / ("table/in", "out")[number % 3 == 0] / f"{row['case']}, 1.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number % 11 != 4:
            path.write_bytes(plant.image(row))
        rows.append(row | {"file": str(path)})
    table, path = pd.DataFrame(rows), plant.folder / f"table/rows{suffix}"
    {
        ".csv": partial(table.to_csv, index=False),
        ".jsonl": partial(table.to_json, orient="records", lines=True),
        ".xlsx": partial(table.to_excel, index=False),
        ".parquet": table.astype({"file": "category"}).to_parquet,
    }[suffix](path)
    return path, {}


INPUTS = {
    **{name: partial(delimited, name) for name in ("a.csv", "a.tsv.gz", "a.csv.zip", "a.txt.xz")},
    "utf-16": partial(delimited, "a.csv", encoding="utf-16"),
    **{name: partial(json_lines, name) for name in ("a.jsonl", "a.ndjson.bz2")},
    **{
        make.__name__: make
        for make in (workbook, frame, pandas_parquet, nested_parquet, embedded_images, image_folder)
    },
    **{f"paths{end}": partial(image_paths, end) for end in (".csv", ".jsonl", ".xlsx", ".parquet")},
}


def assert_only_kept_rows_show(release, plant, keep):
    everything = b"\n".join(
        part for path in release.rglob("*") if path.is_file() for part in _readings(path)
    )
    everything += "\n".join(str(path.relative_to(release)) for path in release.rglob("*")).encode()
    markers = {found.decode() for found in _MARKER.findall(everything)}

    def shows(secret):
        if isinstance(secret, bytes):
            return secret in everything
        if isinstance(secret, str):
            return secret in markers
        return repr(secret).encode() in everything or struct.pack("<d", secret) in everything

    assert [any(map(shows, secrets)) for secrets in plant.secrets] == list(keep)
    assert plant.folder.name.encode() not in everything


def _readings(path):
    """The file's bytes, and whatever they decode to."""
    yield (raw := path.read_bytes())
    yield raw.replace(b"\0", b"")
    if path.suffix in _UNPACK:
        yield _UNPACK[path.suffix](raw)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    elif path.suffix == ".parquet":
        with pq.ParquetFile(path) as file:
            yield base64.b64decode(file.metadata.metadata[b"ARROW:schema"])
            for group in range(file.num_row_groups):
                with pa.ipc.new_stream(sink := io.BytesIO(), file.schema_arrow) as stream:
                    stream.write_table(file.read_row_group(group))
                yield sink.getvalue()


def _packed(path, content):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, content)
    else:
        pack = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
        path.write_bytes(pack.get(path.suffix, bytes)(content))
    return path


def _described(name, column, notes):
    return pa.field(name, column.type, metadata={"levels": ";".join(notes)})


def _all_markers(plant):
    return sorted(each for secrets in plant.secrets for each in secrets if isinstance(each, str))
