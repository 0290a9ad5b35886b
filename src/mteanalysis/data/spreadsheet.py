"""Keeps names as text in CSV: a spreadsheet would run a cell such as `=1+1`."""

import re

import pandas as pd

# Quotes already in front are escaped too, which makes the escape reversible.
_FORMULA = re.compile(r"'*[=+\-@]")


def escape(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_csv(table: pd.DataFrame, float_format: str | None = None) -> str:
    """The table as CSV that is safe to open in a spreadsheet."""
    safe = table.copy()
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        names = [name for name in safe[column].unique() if isinstance(name, str)]
        formulas = {name: escape(name) for name in names if _FORMULA.match(name)}
        if formulas:
            safe[column] = safe[column].astype(object).replace(formulas)
    safe.columns = [escape(str(column)) for column in safe.columns]
    return str(safe.to_csv(index=False, lineterminator="\n", float_format=float_format))
