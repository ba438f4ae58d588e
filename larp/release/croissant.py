"""`croissant.json`: the release in MLCommons' Croissant format, version 1.0."""

import json
import mimetypes
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from larp.arrays import Mask
from larp.curation.config import CurateConfig
from larp.curation.result import CurationResult
from larp.data.files import Source
from larp.release.tables import DECISIONS, WEIGHTS
from larp.report.wording import headline

NAME = "croissant.json"
_CREDITS = {
    "license": ("licence", "--license"),
    "url": ("URL", "--url"),
    "creator": ("creator", "--creator (or --organization)"),
    "datePublished": ("date", "--date-published"),
}
"""What the standard requires and only the curator knows: our word for each, and its flag."""
_TYPES = {
    "integer": "sc:Integer",
    "number": "sc:Float",
    "boolean": "sc:Boolean",
    "date": "sc:Date",
}
_DECISION_KINDS = {
    "row": "integer",
    **dict.fromkeys(("id", "label", "reason", "suggested_label"), "text"),
    "keep": "boolean",
    "score": "number",
}
_WEIGHT_KINDS = {"row": "integer", "id": "text", "weight": "number"}
_TABLE_FORMATS = {
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".jsonl": "application/jsonlines",
    ".ndjson": "application/jsonlines",
    ".parquet": "application/x-parquet",
    ".gz": "application/gzip",
    ".bz2": "application/x-bzip2",
    ".xz": "application/x-xz",
}
_TERMS = (
    *("citeAs", "column", "extract", "field", "fileObject", "fileProperty", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet"),
    *("equivalentProperty", "samplingRate"),
    *("references", "regex", "repeated", "replace", "separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS},
}


def write_croissant(
    release: Path,
    result: CurationResult,
    config: CurateConfig,
    source: Source,
    keep: Mask,
    hashes: Mapping[str, str],
) -> None:
    formats = {path: _format(path) for path in hashes if path.startswith("data/")}
    tables = [path for path, kind in formats.items() if not kind.startswith("image/")]
    images = {path: kind for path, kind in formats.items() if kind.startswith("image/")}
    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": result.data.name,
        "description": " ".join(headline(result)),
        "version": f"{result.version}.0.0",
        **_credits(config),
        "distribution": [
            *(_file(path, hashes[path]) for path in (DECISIONS, WEIGHTS, *tables)),
            *([_image_set(images)] if images else []),
        ],
        "recordSet": [
            _record_set("decisions", DECISIONS, _DECISION_KINDS),
            _record_set("weights", WEIGHTS, _WEIGHT_KINDS),
            *(
                _record_set(f"rows-{number}", path, _columns(path, source, keep))
                for number, path in enumerate(tables, start=1)
                if _is_plain(release / path, source)
            ),
        ],
    }
    (release / NAME).write_text(json.dumps(metadata, indent=2), encoding="utf-8")


def missing_credits(release: Path) -> str | None:
    """Say what the file lacks as it is now, since it may have been filled in by hand."""
    try:
        metadata = dict(json.loads((release / NAME).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        return f"{NAME} cannot be read as a JSON object: {error}."
    missing = [wording for key, wording in _CREDITS.items() if not metadata.get(key)]
    if not missing:
        return None
    words, flags = map(_in_a_row, zip(*missing, strict=True))
    return (
        f"{NAME} lacks the {words} that the standard requires. Give {flags} with --update, or "
        "edit the file and run `larp verify --accept-edits`."
    )


def _in_a_row(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _credits(config: CurateConfig) -> dict[str, object]:
    makers = {"sc:Person": config.creator, "sc:Organization": config.organization}
    credits = {
        "license": config.license,
        "url": config.url,
        "creator": [{"@type": kind, "name": name} for kind in makers for name in makers[kind]],
        "datePublished": config.date_published and config.date_published.isoformat(),
    }
    return {key: value for key, value in credits.items() if value}


def _format(path: str) -> str:
    known = _TABLE_FORMATS.get(PurePosixPath(path).suffix.lower())
    return known or mimetypes.guess_type(path)[0] or "application/octet-stream"


def _is_plain(table: Path, source: Source) -> bool:
    """Croissant has no words for another separator, a title row or a sheet."""
    if table.suffix != ".csv":
        return (
            table.suffix in (".parquet", ".jsonl") and "image" not in source.column_kinds.values()
        )
    with table.open("rb") as file:
        header = file.readline().replace(b'"', b"").strip()
    return header == ",".join(source.column_names).encode()


def _columns(path: str, source: Source, keep: Mask) -> Mapping[str, str]:
    """In JSON Lines, a key that only dropped rows have is not in the release."""
    if not path.endswith(".jsonl"):
        return source.column_kinds
    kinds = source.column_kinds.items()
    return {name: kind for name, kind in kinds if (source.column(name)[keep] != "").any()}


def _file(path: str, sha256: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": quote(path),
        "name": quote(path),
        "contentUrl": path,
        "encodingFormat": _format(path),
        "sha256": sha256,
    }


def _image_set(formats: Mapping[str, str]) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": "images",
        "name": "images",
        "encodingFormat": sorted(set(formats.values())),
        "includes": sorted({f"data/**/*{PurePosixPath(path).suffix}" for path in formats}),
    }


def _record_set(name: str, path: str, kinds: Mapping[str, str]) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{quote(column, safe='')}",
            "name": quote(column, safe=""),
            "dataType": _TYPES.get(kind, "sc:Text"),
            "source": {"fileObject": {"@id": quote(path)}, "extract": {"column": column}},
        }
        for column, kind in kinds.items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
