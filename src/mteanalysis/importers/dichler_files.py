"""Dichler's result files: the name and columns of each, and how its durations are normalised."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

Row = Mapping[str, float]

FOLDERS = (
    "non_contiguous", "parallel_non_contiguous", "cas", "contiguous", "contiguous_tagging",
    "malloc",
)  # fmt: skip
# No published code makes these, so what they timed is unknown.
QUARANTINED = ("irg", "read", "malloc_free", "malloc_free_mte")

# The timed loops take this many steps, whatever the buffer's size.
_STEPS = 10**8
_NODE_BYTES = _GRANULE_BYTES = 16
_TAG_VARIANTS = {
    "load": "ldr", "store": "str", "ldg": "ldg", "tag_stg": "stg", "tag_st2g": "st2g",
    "tag_malloc": "glibc",
}  # fmt: skip


class Timing(NamedTuple):
    workload: str
    nanoseconds: float
    metric: str = "time_per_op"


class Series(NamedTuple):
    experiment: str
    columns: tuple[str, ...]
    # By the file's name, less `.csv`.
    variants: Mapping[str, str]
    params: Callable[[Row], dict[str, float]]
    timings: Callable[[Row], list[Timing]]


def _arms(name: str) -> dict[str, str]:
    return {name: "off", f"{name}_mte": "sync"}


def _shared_chase(name: str, workload: str) -> Series:
    return Series(
        "shared_chase",
        ("len", "duration", "threads"),
        _arms(name),
        lambda row: {"buffer_bytes": row["len"] * _NODE_BYTES, "threads": row["threads"]},
        lambda row: [Timing(workload, row["duration"] / _STEPS)],
    )


def _tag_region(name: str, variant: str) -> Series:
    def timings(row: Row) -> list[Timing]:
        granules = row["size"] / _GRANULE_BYTES
        per_granule = Timing("region", row["duration"] / granules, "time_per_granule")
        if variant == "glibc":  # Its count of operations is nominal.
            return [per_granule]
        return [per_granule, Timing("region", row["duration"] / row["ops"])]

    columns = ("size", "duration", "ops", "processed")
    return Series(
        "tag_region", columns, {name: variant}, lambda row: {"buffer_bytes": row["size"]}, timings
    )


SERIES = (
    Series(
        "pointer_chase",
        ("len", "duration"),
        _arms("load"),
        lambda row: {"buffer_bytes": row["len"] * _NODE_BYTES},
        lambda row: [Timing("chase", row["duration"] / _STEPS)],
    ),
    Series(
        "sequential",
        ("len", "duration", "runs"),
        _arms("load16"),
        lambda row: {"elements": row["len"]},
        lambda row: [Timing("sequential", row["duration"] / row["len"])],
    ),
    _shared_chase("load", "read"),
    _shared_chase("write", "write"),
    Series(
        "cas",
        ("cores", "duration"),
        _arms("run"),
        lambda row: {"threads": row["cores"]},
        # The duration is the sum over the threads.
        lambda row: [Timing("cas", row["duration"] / (row["cores"] * _STEPS))],
    ),
    *(_tag_region(name, variant) for name, variant in _TAG_VARIANTS.items()),
    Series(
        "malloc",
        ("size", "allocation", "duration_allocation", "duration_deallocation"),
        _arms("malloc"),
        lambda row: {"request_bytes": row["size"]},
        lambda row: [
            Timing("malloc", row["duration_allocation"] / row["allocation"]),
            Timing("free", row["duration_deallocation"] / row["allocation"]),
        ],
    ),
)
