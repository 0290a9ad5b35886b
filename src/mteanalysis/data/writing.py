"""Spells a table as CSV, in Arrow: pandas would take seconds for a million rows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mteanalysis.data import spreadsheet

_ROWS_AT_ONCE = 200_000
_NEEDS_QUOTES = re.compile('[",\r\n]')


def csv_blocks(table: pd.DataFrame) -> Iterator[str]:
    """Numbers have every digit, and text is safe to open in a spreadsheet."""
    yield ",".join(map(_quoted, table.columns)) + "\n"
    for start in range(0, len(table), _ROWS_AT_ONCE):
        block = table.iloc[start : start + _ROWS_AT_ONCE]
        cells = [
            (_numbers if each.dtype.kind in "iuf" else _labels)(each) for _, each in block.items()
        ]
        lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        yield "\n".join(lines.to_pylist()) + "\n"


def _labels(labels: pd.Series) -> pa.Array:
    codes, names = pd.factorize(labels)
    spelled = pa.array([_quoted(spreadsheet.escape(str(name))) for name in names], pa.string())
    return spelled.take(pa.array(codes, mask=codes < 0))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _numbers(numbers: pd.Series) -> pa.Array:
    """The fewest digits that give the same number back, with no exponent on a whole number."""
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
    whole = (values == np.floor(values)) & (np.abs(values) < 2**53)
    as_whole = pc.cast(pa.array(np.where(whole, values, 0).astype(np.int64)), pa.string())
    return pc.if_else(whole, as_whole, pc.cast(pa.array(values, from_pandas=True), pa.string()))
