"""The cells of a tool's own CSV, which a spreadsheet may have saved again in its locale."""

import csv
from collections.abc import Mapping, Sequence

import pandas as pd

from mteanalysis.data.numbers import AMBIGUOUS, BadNumberError, as_numbers
from mteanalysis.importers.source import Source


def delimiter_of(header: str) -> str:
    return max(",;\t|", key=header.count)


def cells_of(line: str, delimiter: str) -> list[str]:
    """One line at a time, so that a stray quote in a note cannot swallow the lines after it."""
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    cells = [" ".join(cell.split()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def numbers_of(
    source: Source, rows: Mapping[int, Sequence[str]], columns: Sequence[str], delimiter: str
) -> dict[int, list[float]]:
    """Each line's cells as numbers, NaN where empty. One decimal mark serves them all."""
    if not rows:
        return {}
    cells = pd.DataFrame(list(rows.values()), list(rows), list(columns), dtype="str")
    try:
        numbers = as_numbers(cells, delimiter == ",", source.layout.decimal)
    except BadNumberError as bad:
        text = cells.at[bad.row, bad.column][:40]
        fix = "add --decimal . or --decimal ," if bad.cause == AMBIGUOUS else "use the original"
        raise source.error(f"{bad.column} {text!r} {bad.cause}; {fix}", bad.row) from None
    return dict(zip(rows, numbers.to_numpy().tolist(), strict=True))
