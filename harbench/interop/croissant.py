"""Describes an export in Croissant 1.0, the JSON-LD format that dataset search engines read."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from harbench.hub.pins import digest
from harbench.hub.stored import StoredDataset

_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes "
    "isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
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
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {
    pa.string(): "sc:Text",
    pa.bool_(): "sc:Boolean",
    pa.int32(): "sc:Integer",
    pa.int64(): "sc:Integer",
    pa.float32(): "sc:Float",
    pa.float64(): "sc:Float",
    pa.timestamp("us"): "sc:DateTime",
}
ROWS = {
    "samples": "An instant of one stream, with a column per channel.",
    "events": "A change in a sensor's state.",
    "labels": "An activity during [start, end) of a recording.",
    "recordings": "One continuous capture. A split must keep each group on one side.",
    "subjects": "A person.",
    "channels": "A signal or a sensor, with its unit and placement.",
}


def croissant(dataset: StoredDataset, tables: Mapping[str, Path]) -> dict[str, Any]:
    description = dataset.description
    urls = [file.url for source in description.sources for file in source.downloads]
    known = {"citeAs": description.bibtex or description.citation, "url": urls[0] if urls else ""}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": dataset.id,
        "alternateName": description.title,
        "description": description.summary,
        "license": description.licence,
        "version": f"{dataset.manifest.converter_version}.0.0",
        "datePublished": date.today().isoformat(),
        "identifier": dataset.fingerprint,
        **{key: value for key, value in known.items() if value},
        "distribution": [_file(path) for path in tables.values()],
        "recordSet": [_record_set(dataset, name, path) for name, path in tables.items()],
    }


def _file(path: Path) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": quote(path.name),
        "name": path.name,
        "contentUrl": path.name,
        "contentSize": f"{path.stat().st_size} B",
        "encodingFormat": "application/x-parquet",
        "sha256": digest(path),
    }


def _record_set(dataset: StoredDataset, name: str, path: Path) -> dict[str, Any]:
    kind = name.partition(".")[0]
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{quote(name)}/{quote(column.name, safe='')}",
            "name": column.name,
            "description": _meaning(dataset, kind, column),
            "dataType": _TYPES[column.type],
            "source": {"fileObject": {"@id": quote(path.name)}, "extract": {"column": column.name}},
        }
        for column in pq.read_schema(path)
    ]
    return {
        "@type": "cr:RecordSet",
        "@id": quote(name),
        "name": name,
        "description": ROWS[kind],
        "field": fields,
    }


def _meaning(dataset: StoredDataset, kind: str, column: pa.Field) -> str:
    if column.type == pa.int64():
        return "Nanoseconds from the start of the recording."
    if column.name == "recording":
        return "An id in the recordings table."
    if kind == "samples":
        channel = dataset.channel_by_name[column.name]
        return f"Quantity: {channel.quantity}. Unit: {channel.unit}. NaN is a missing value."
    return f"The column {column.name} of {kind}."
