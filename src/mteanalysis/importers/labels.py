"""Gives a file's rows the labels that the user names. Nothing is guessed."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mteanalysis.data.schema import LABELS, UNITS, natural_direction
from mteanalysis.data.table import tidy_labels
from mteanalysis.errors import MteError, MteWarning, nearest
from mteanalysis.importers.files import ResultFile
from mteanalysis.importers.units import spell_unit

REQUIRED = ("experiment", "device", "core", "variant", "workload", "unit", "direction")

# What a value in this base unit is, where the file names no metric.
_METRICS = {"s": "time", "ticks": "time", "ops/s": "throughput", "B/s": "throughput"}
_MOST_NAMED = 4


@dataclass(frozen=True)
class Labels:
    # A column, and the name that a flag gives it.
    given: Mapping[str, str] = field(default_factory=dict)
    # The file's workloads are variants of one workload, as with hyperfine's commands.
    as_variants: bool = False
    renamed: Mapping[str, str] = field(default_factory=dict)


def labelled(file: ResultFile, labels: Labels) -> pd.DataFrame:
    """The rows with the flags' labels, and the direction and metric that their unit implies."""
    rows = file.rows.copy()
    if labels.as_variants:
        rows["variant"], rows["workload"] = rows["workload"], _constant(rows, "")
    for column, name in labels.given.items():
        if name:
            rows[column] = _with_flag(file, rows, column, name).astype("category")
    renamed = {old.lower(): new for old, new in labels.renamed.items()}
    rows["variant"] = rows["variant"].map(lambda name: renamed.get(name.lower(), name))

    implied = {
        "direction": natural_direction,
        "metric": lambda unit: _METRICS.get(UNITS[unit].base, "result") if unit in UNITS else "",
    }
    for column, imply in implied.items():
        offered = rows["unit"].map(imply).astype("category")
        names = list(dict.fromkeys([*rows[column].cat.categories, *offered.cat.categories]))
        own, offered = (each.cat.set_categories(names) for each in (rows[column], offered))
        rows[column] = own.mask(own == "", offered)
    rows[LABELS] = tidy_labels(rows)
    return rows


def require_labels(file: ResultFile, rows: pd.DataFrame) -> None:
    lacking = [column for column in REQUIRED if (rows[column] == "").any()]
    if "unit" in lacking:
        lacking = [column for column in lacking if column != "direction"]  # Most units imply it.
    if lacking:
        names, flags = " or ".join(lacking), " ".join(f"--{column} NAME" for column in lacking)
        flags = flags.replace("--direction NAME", "--direction lower|higher")
        raise MteError(f"{file.path}: does not name its {names}; add {flags}")


def check_renames(files: list[ResultFile], labels: Labels) -> None:
    column = "workload" if labels.as_variants else "variant"
    held = {name.lower() for file in files for name in file.rows[column].unique()}
    for old in labels.renamed:
        if old.lower() not in held:
            raise MteError(f"no variant {old!r} to rename; {nearest(old, held - {''})}")


def _constant(rows: pd.DataFrame, name: str) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(len(rows), dtype=np.int8), [name])


def _with_flag(file: ResultFile, rows: pd.DataFrame, column: str, name: str) -> pd.Series:
    labels = rows[column]
    own = [label for label in labels.unique() if label]
    if column == "condition":
        return labels.map(lambda label: name if label in ("", name) else f"{label}-{name}")
    if column == "unit":
        name = spell_unit(name)
        if name not in UNITS:
            raise MteError(f"unknown unit {name!r}; use score, or one of {', '.join(UNITS)}")
    if (labels == "").any():
        return labels.map(lambda label: label or name)
    if own == [name] or (len(own) == 1 and column not in ("unit", "direction")):
        return pd.Series(_constant(rows, name), labels.index)
    # One name for all would pool different things, and another unit would change the values.
    named = ", ".join(own[:_MOST_NAMED]) + (", ..." if len(own) > _MOST_NAMED else "")
    message = f"{file.path}: keeps its own {column} ({named}), so --{column} is not used"
    warnings.warn(message, MteWarning, stacklevel=3)
    return labels
