"""A column of numbers, in the spellings that spreadsheets and locales give them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mteanalysis.errors import MteError

_DECIMAL_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_DECIMAL_COMMA = r"[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?"
_SPACED_THOUSANDS = "(\\d)[ '’\u00a0\u202f](\\d{3})"


def parse_numbers(cells: pd.DataFrame, path: Path, comma_separated: bool) -> pd.DataFrame:
    """Text cells as floats, NaN where empty. The index holds the file's row numbers.

    One decimal mark serves the whole table, so any cell that shows it settles the others.
    """
    if comma_separated:
        try:
            return cells.apply(_plain)
        except pa.ArrowInvalid:
            pass
    for _ in range(2):  # Matches cannot overlap, so each pass takes every other separator.
        cells = cells.apply(lambda text: text.str.replace(_SPACED_THOUSANDS, r"\1\2", regex=True))
    blank = cells == ""
    as_point = cells.apply(lambda text: text.str.fullmatch(_DECIMAL_POINT)) | blank
    as_comma = cells.apply(lambda text: text.str.fullmatch(_DECIMAL_COMMA)) | blank
    _refuse(cells, ~as_point & ~as_comma, path, "is not a number")

    only_point, only_comma = as_point & ~as_comma, as_comma & ~as_point
    points, commas = int(only_point.sum().sum()), int(only_comma.sum().sum())
    if points and commas:
        odd = only_comma if commas <= points else only_point
        _refuse(cells, odd, path, "has another decimal mark than the other rows; use one")
    if not points and not commas:
        marked = cells.apply(lambda text: text.str.contains("[.,]"))
        _refuse(cells, marked, path, "could hold a decimal mark or thousands; add a decimal digit")
    thousands, mark = (".", ",") if commas else (",", ".")
    return cells.apply(lambda text: _plain(text.str.replace(thousands, "").str.replace(mark, ".")))


def _plain(text: pd.Series) -> pd.Series:
    cells = pa.array(text)
    numbers = pc.cast(pc.if_else(pc.equal(cells, ""), None, cells), pa.float64())
    if pc.any(pc.is_nan(numbers)).as_py():
        raise pa.ArrowInvalid("a spelled-out NaN must not pass for an empty cell")
    return pd.Series(np.asarray(numbers, dtype=float), index=text.index)


def _refuse(cells: pd.DataFrame, wrong: pd.DataFrame, path: Path, cause: str) -> None:
    rows = wrong.any(axis=1)
    if rows.any():
        row = rows.idxmax()
        column = wrong.loc[row].idxmax()
        raise MteError(f"{path}, row {row}: {column} {cells.at[row, column][:40]!r} {cause}")
