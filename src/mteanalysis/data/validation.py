"""The rules that a dataset's rows must keep. The first broken one is named by file and row."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from mteanalysis.data.grouping import group_numbers
from mteanalysis.data.schema import (
    CELL,
    COUNTED,
    COUNTING_UNITS,
    DIRECTIONS,
    GEOMEAN,
    KINDS,
    LABELS,
    UNITS,
    parse_params,
)
from mteanalysis.errors import MteError, nearest

MAX_LABEL_LENGTH = 300
_MAY_BE_EMPTY = ("condition", "params", "of")
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
# An experiment's name becomes a file's name.
_EXPERIMENT_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,79}(?<!\.)")


def validate_rows(rows: pd.DataFrame, path: Path) -> None:
    """Raises MteError unless `rows`, as read from `path`, make a sound dataset."""
    checker = _Checker(rows, path)
    checker.check_labels()
    checker.check_numbers()
    checker.check_cells()


def base_units(rows: pd.DataFrame) -> pd.Series:
    return rows["unit"].map(lambda unit: UNITS[unit].base).astype("category")


def _is_params(text: str) -> bool:
    try:
        parse_params(text)
    except ValueError:
        return False
    return True


class _Checker:
    def __init__(self, rows: pd.DataFrame, path: Path) -> None:
        self.rows = rows
        self.path = path

    def refuse(self, wrong: pd.Series, cause: str | Callable[[pd.Series], str]) -> None:
        if wrong.any():
            number = wrong.idxmax()
            row = self.rows.loc[number]
            message = cause.format_map(row) if isinstance(cause, str) else cause(row)
            raise MteError(f"{self.path}, row {number}: {message}")

    def labelled(self, column: str, test: Callable[[str], object]) -> pd.Series:
        labels = self.rows[column]
        return labels.isin([label for label in labels.cat.categories.tolist() if test(label)])

    def check_labels(self) -> None:
        rows = self.rows
        for column in LABELS:
            if column not in _MAY_BE_EMPTY:
                self.refuse(rows[column] == "", f"{column} is empty; fill it in")
            self.refuse(
                self.labelled(column, lambda label: len(label) > MAX_LABEL_LENGTH),
                f"{column} is longer than {MAX_LABEL_LENGTH} characters; shorten it",
            )
            self.refuse(
                self.labelled(column, _CONTROL_CHARACTER.search),
                f"{column} holds a line break or control character; remove it",
            )
        self.check_choice("unit", tuple(UNITS))
        self.check_choice("kind", KINDS)
        self.check_choice("direction", DIRECTIONS)
        self.refuse(
            ~self.labelled("experiment", _EXPERIMENT_NAME.fullmatch),
            "experiment {experiment!r} must be up to 80 of a-z, 0-9, '_', '-' or an inner '.'",
        )
        self.refuse(
            ~self.labelled("params", _is_params),
            "params {params!r} must be name=value pairs joined by ';'",
        )
        self.refuse(
            (rows["kind"] == "ratio") & (rows["unit"] != "ratio"),
            "a row of kind ratio needs the unit 'ratio', not {unit!r}",
        )
        self.refuse(
            (rows["kind"] == "summary") & ~rows["of"].isin(COUNTED),
            "a summary must say in `of` whether n counts invocations or iterations",
        )
        self.refuse(
            (rows["workload"] == GEOMEAN) & (rows["kind"] != "ratio"),
            f"the workload {GEOMEAN!r} is for a printed ratio only; leave summary rows out",
        )

    def check_choice(self, column: str, choices: tuple[str, ...]) -> None:
        self.refuse(
            ~self.rows[column].isin(choices),
            lambda row: f"unknown {column} {row[column]!r}; {nearest(row[column], choices)}",
        )

    def check_numbers(self) -> None:
        rows = self.rows
        value, n, sd, kind = rows["value"], rows["n"], rows["sd"], rows["kind"]
        self.refuse(value.isna(), "the {metric} value is empty; fill it in or remove the row")
        self.refuse(np.isinf(value), "the {metric} value is infinite; remove the row")
        self.refuse(value < 0, "the {metric} value {value:g} is negative; correct or remove it")
        self.refuse(
            (value == 0) & (kind != "proportion") & ~base_units(rows).isin(COUNTING_UNITS),
            "a {metric} of 0 {unit} is not a measurement; remove the row",
        )
        for column in ("invocation", "iteration", "n"):
            count = rows[column]
            self.refuse(
                count.notna() & ~((count >= 0) & (count < 2**53) & (count == np.floor(count))),
                f"{column} {{{column}:g}} must be a whole number from 0 up",
            )
        self.refuse(
            (kind == "sample") & rows["invocation"].isna(),
            "a sample needs its invocation, the number of the process that gave it",
        )
        self.refuse(kind.isin(["summary", "proportion"]) & ~(n >= 1), "a {kind} needs n, from 1 up")
        self.refuse((sd < 0) | np.isinf(sd), "sd {sd:g} must be finite and not negative")
        self.refuse((kind == "summary") & (n > 1) & sd.isna(), "a summary needs its sd")
        self.refuse(
            (kind == "proportion") & ((value > n) | (value != np.floor(value))),
            "a proportion's value {value:g} must count successes among its n = {n:g} trials",
        )

    def check_cells(self) -> None:
        rows = self.rows
        cell = group_numbers(rows, CELL)
        self.check_uniform(cell, rows["kind"], "kind")

        # These kinds stand for a whole cell, so a second row is a duplicate however numbered.
        whole = rows["kind"].isin(["point", "ratio"]) | (
            (rows["kind"] == "summary") & (rows["of"] == "invocations")
        )
        whole = whole.groupby(cell).transform("any")
        identity = [rows[c].fillna(-1).mask(whole, -1) for c in ("invocation", "iteration")]
        repeat = cell.groupby([cell, *identity], sort=False).ngroup()
        self.refuse(
            repeat.duplicated(),
            lambda row: (
                f"duplicate of row {(repeat == repeat[row.name]).idxmax()} ({row['workload']}, "
                f"{row['variant']}); remove one, or tell them apart by invocation or condition"
            ),
        )

        measured = rows[rows["kind"] != "ratio"]
        comparison = group_numbers(measured, [c for c in CELL if c != "variant"])
        self.check_uniform(comparison, measured["direction"], "direction")
        self.check_uniform(comparison, base_units(measured), "unit")

    def check_uniform(self, group: pd.Series, labels: pd.Series, column: str) -> None:
        codes = labels.cat.codes

        def cause(row: pd.Series) -> str:
            first = (group == group[row.name]).idxmax()
            return (
                f"{column} {row[column]!r} cannot be compared with {self.rows.at[first, column]!r} "
                f"in row {first}; give the rows of one metric the same {column}"
            )

        self.refuse(codes != codes.groupby(group).transform("first"), cause)
