"""A column of numbers, in the spellings that spreadsheets and locales give them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mteanalysis.errors import MteError

_DECIMAL_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_DECIMAL_COMMA = r"[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?"
_SPACED_THOUSANDS = "(\\d)[ '’\u00a0\u2009\u202f](\\d{3})"
AMBIGUOUS = "could hold a decimal mark or thousands"


class BadNumberError(Exception):
    """The first cell that cannot be read, for the caller to name in its own terms."""

    def __init__(self, row: int, column: str, cause: str) -> None:
        self.row, self.column, self.cause = row, column, cause


def parse_numbers(cells: pd.DataFrame, path: Path, comma_separated: bool) -> pd.DataFrame:
    """Text cells as floats, NaN where empty. The index holds the file's row numbers."""
    try:
        return as_numbers(cells, comma_separated)
    except BadNumberError as bad:
        text = cells.at[bad.row, bad.column][:40]
        fix = "; add a decimal digit" if bad.cause == AMBIGUOUS else ""
        raise MteError(f"{path}, row {bad.row}: {bad.column} {text!r} {bad.cause}{fix}") from None


def as_numbers(cells: pd.DataFrame, point_is_usual: bool, decimal: str = "") -> pd.DataFrame:
    """One decimal mark serves the whole table: `decimal`, or the one that any cell shows.

    With `point_is_usual`, numbers that use nothing but a point need no cell to show it.
    """
    if decimal == "." or (point_is_usual and not decimal):
        try:
            return cells.apply(_plain)
        except pa.ArrowInvalid:
            pass
    for _ in range(2):  # Matches cannot overlap, so each pass takes every other separator.
        cells = cells.apply(lambda text: text.str.replace(_SPACED_THOUSANDS, r"\1\2", regex=True))
    blank = cells == ""
    as_point = cells.apply(lambda text: text.str.fullmatch(_DECIMAL_POINT)) | blank
    as_comma = cells.apply(lambda text: text.str.fullmatch(_DECIMAL_COMMA)) | blank
    _refuse(~as_point & ~as_comma, "is not a number")

    mark = decimal or _shown_mark(cells, as_point & ~as_comma, as_comma & ~as_point)
    _refuse(~(as_comma if mark == "," else as_point), f"does not have the decimal mark {mark!r}")
    thousands = "." if mark == "," else ","
    return cells.apply(lambda text: _plain(text.str.replace(thousands, "").str.replace(mark, ".")))


def _shown_mark(cells: pd.DataFrame, only_point: pd.DataFrame, only_comma: pd.DataFrame) -> str:
    points, commas = int(only_point.sum().sum()), int(only_comma.sum().sum())
    if points and commas:
        odd = only_comma if commas <= points else only_point
        _refuse(odd, "has another decimal mark than the other rows; use one")
    if not points and not commas:
        _refuse(cells.apply(lambda text: text.str.contains("[.,]")), AMBIGUOUS)
    return "," if commas else "."


def _plain(text: pd.Series) -> pd.Series:
    cells = pa.array(text)
    numbers = pc.cast(pc.if_else(pc.equal(cells, ""), None, cells), pa.float64())
    if pc.any(pc.is_nan(numbers)).as_py():
        raise pa.ArrowInvalid("a spelled-out NaN must not pass for an empty cell")
    return pd.Series(np.asarray(numbers, dtype=float), index=text.index)


def _refuse(wrong: pd.DataFrame, cause: str) -> None:
    rows = wrong.any(axis=1)
    if rows.any():
        row = rows.idxmax()
        raise BadNumberError(row, wrong.loc[row].idxmax(), cause)
