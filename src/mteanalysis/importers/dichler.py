"""The result folder of Raphael Dichler's mte-experiments, normalised to time per operation.

Every duration there is in nanoseconds, for a whole timed region. A cell is one process.
"""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mteanalysis.data.textfile import read_utf8
from mteanalysis.errors import MteError
from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import MAX_TOOL_OUTPUT_BYTES, Source

_STEPS = 10**8  # Of a chase or of a thread's increments, whatever the size.
_NODE_BYTES = _GRANULE_BYTES = 16
_REGION_VARIANTS = {
    "tag_stg": "stg",
    "tag_st2g": "st2g",
    "tag_malloc": "glibc",
    "ldg": "ldg",
    "load": "ldr",
    "store": "str",
}
_MANIFEST = {
    "evidence": "published",
    "source": "GitHub raphaeldichler/mte-experiments",
    "credit": "Raphael Dichler",
    "licence": "MIT",
    "interleaved": False,
    "baselines": {"stg": "str", "st2g": "str", "glibc": "str", "ldg": "ldr"},
    "caveats": [
        "All iterations of a cell come from one process, and the baseline is another binary.",
        "The files do not name the device. Pixel 8 and its big core are from the thesis.",
    ],
}

Row = dict[str, float]


class _Measure(NamedTuple):
    experiment: str
    workload: str
    params: dict[str, float]
    value: float
    metric: str = "time_per_op"


def _chase(_: str, row: Row) -> Iterator[_Measure]:
    size = {"buffer_bytes": row["len"] * _NODE_BYTES}
    yield _Measure("pointer_chase", "chase", size, row["duration"] / _STEPS)


def _shared(name: str, row: Row) -> Iterator[_Measure]:
    params = {"buffer_bytes": row["len"] * _NODE_BYTES, "threads": row["threads"]}
    access = "read" if name == "load" else "write"
    yield _Measure("shared_chase", access, params, row["duration"] / _STEPS)


def _cas(_: str, row: Row) -> Iterator[_Measure]:
    threads = row["cores"]  # The duration is summed over them.
    yield _Measure("cas", "cas", {"threads": threads}, row["duration"] / (threads * _STEPS))


def _sequential(_: str, row: Row) -> Iterator[_Measure]:
    elements = row["len"]
    yield _Measure("sequential", "sequential", {"elements": elements}, row["duration"] / elements)


def _region(name: str, row: Row) -> Iterator[_Measure]:
    size = {"buffer_bytes": row["size"]}
    each = row["duration"] * _GRANULE_BYTES / row["size"]
    yield _Measure("tag_region", "region", size, each, "time_per_granule")
    if name != "tag_malloc":  # glibc's routine, whose count of operations is nominal.
        yield _Measure("tag_region", "region", size, row["duration"] / row["ops"])


def _malloc(_: str, row: Row) -> Iterator[_Measure]:
    for call, column in (("malloc", "duration_allocation"), ("free", "duration_deallocation")):
        yield _Measure(
            "malloc", call, {"request_bytes": row["size"]}, row[column] / row["allocation"]
        )


# Each folder, the files in it that the published code makes, and how to read a row of one.
_FOLDERS: dict[str, tuple[tuple[str, ...], Callable[[str, Row], Iterator[_Measure]]]] = {
    "non_contiguous": (("load",), _chase),
    "parallel_non_contiguous": (("load", "write"), _shared),
    "cas": (("run",), _cas),
    "contiguous": (("load16",), _sequential),
    "contiguous_tagging": (tuple(_REGION_VARIANTS), _region),
    "malloc": (("malloc",), _malloc),
}


def _files(root: Path) -> list[Path]:
    """`root` is the repository, its results folder, or one experiment's folder."""
    places = [root.resolve()] + [
        base / name for base in (root, root / "results") for name in _FOLDERS
    ]
    return [
        path for place in places if place.name in _FOLDERS for path in sorted(place.glob("*.csv"))
    ]


def _is_known(path: Path) -> bool:
    return path.stem.removesuffix("_mte") in _FOLDERS[path.parent.name][0]


def recognises(source: Source) -> bool:
    return source.path.is_dir() and any(map(_is_known, _files(source.path)))


def read(source: Source) -> Reading:
    reading, done = Reading(manifest=dict(_MANIFEST)), Counter[str]()
    for path in _files(source.path):
        if not _is_known(path):
            reading.leave_out("files that no published code makes")
            continue
        name, measures = path.stem.removesuffix("_mte"), _FOLDERS[path.parent.name][1]
        mode = "sync" if path.stem.endswith("_mte") else "off"
        variant = _REGION_VARIANTS[name] if measures is _region else mode
        for row in _rows(path):
            for each in measures(name, row):
                cell = repr((each._replace(value=0), variant))
                done[cell] += 1
                reading.add(
                    each.workload,
                    each.metric,
                    each.value,
                    "ns",
                    iteration=done[cell],
                    params=each.params,
                    experiment=each.experiment,
                    device="pixel8",
                    core="big",
                    variant=variant,
                    direction="lower",
                )
    return reading


def _rows(path: Path) -> Iterator[Row]:
    lines = read_utf8(path, MAX_TOOL_OUTPUT_BYTES).decode().split("\n")
    names: list[str] = []
    for number, line in enumerate(lines, start=1):
        if not names:
            delimiter = max(";,\t", key=line.count)
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
        if not names:
            names = [cell.lower() for cell in cells if cell] if "duration" in line.lower() else []
        elif any(cells):
            # Every value is a whole number, so a mark in one would be a spreadsheet's rounding.
            if len(cells) < len(names) or not all(c.isdigit() for c in cells[: len(names)]):
                raise MteError(
                    f"{path}, line {number}: is not {len(names)} whole numbers; copy it again"
                )
            yield dict(zip(names, map(float, cells), strict=False))
    if not names:
        raise MteError(f"{path}: has no header with `duration`; copy it again")
