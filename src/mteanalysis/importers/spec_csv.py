"""SPEC CPU 2006 and 2017 CSV reports. Only the full table counts; the selected one repeats it."""

import csv
import re

import pandas as pd

from mteanalysis.data.numbers import parse_numbers
from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import Source
from mteanalysis.importers.spec import BENCHMARK, PASSED, Run, reading_of

_FULL, _SELECTED = "full results table", "selected results table"
_MARK = re.compile(rf'^[ "]*{_FULL}\b', re.MULTILINE | re.IGNORECASE)
_HEADER = re.compile(r'[ "]*benchmark[ "]*([,;\t])', re.IGNORECASE)
_TRUNCATED = "truncated: the full results table does not end; copy it again"


def recognises(source: Source) -> bool:
    return bool(_MARK.search(source.sample))


def read(source: Source) -> Reading:
    reports, start = [], 0
    for number, line in enumerate(source.lines, start=1):
        title = line.strip(' "').lower()
        if title.startswith(_FULL):
            if start:
                raise source.error(_TRUNCATED, start)
            start = number
        elif title.startswith(_SELECTED) and start:
            reports.append(_runs(source, start, number))
            start = 0
    if start:
        raise source.error(_TRUNCATED, start)
    return reading_of(reports)


def _runs(source: Source, start: int, end: int) -> list[Run]:
    table, delimiter = _table(source, start, end)
    is_rate = any("copies" in name for name in table)
    description = table.get("description", pd.Series("", table.index)).str.lower()
    runs = []
    for tune in ("base", "peak"):
        if f"{tune} run time" not in table:
            continue
        status = table[f"{tune} status"].str.upper()
        if ((status == "") & (table[f"{tune} run time"] != "")).any():
            raise source.error(
                f"a {tune} run has a time and no status; copy the report again", start
            )
        counts = [name for name in (f"{tune} # copies", f"{tune} # threads") if name in table]
        passed = table.loc[status == PASSED, [f"{tune} run time", *counts]]
        numbers = parse_numbers(passed, source.path, delimiter == ",") if len(passed) else passed
        for line in table.index[status != ""]:
            seconds, count, *_ = [*numbers.loc[line], 1] if line in passed.index else (0, 1)
            size = next((s for s in ("test", "train") if description[line].startswith(s)), "ref")
            name = table.at[line, "benchmark"]
            runs.append(Run(name, tune, status[line], seconds, line, is_rate, count, size))
    return sorted(runs, key=lambda run: run.line)


def _table(source: Source, start: int, end: int) -> tuple[pd.DataFrame, str]:
    """The runs' cells as text, by line number."""
    names: list[str] = []
    rows, delimiter = {}, ","
    for number in range(start + 1, end):
        line = source.lines[number - 1]
        header = _HEADER.match(line)
        delimiter = header[1] if header else delimiter
        cells = [
            c.strip()
            for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        ]
        if header:
            names = [cell.lower().removeprefix("est. ") for cell in cells]
        elif names and cells and BENCHMARK.fullmatch(cells[0]):
            if any(cells[len(names) :]):
                raise source.error("has more fields than the header; copy the report again", number)
            rows[number] = {name: cell for name, cell in zip(names, cells, strict=False) if name}
    if not names:
        raise source.error("the full results table has no header; copy the report again", start)
    columns = list(dict.fromkeys(filter(None, names)))
    return pd.DataFrame(list(rows.values()), list(rows), columns).fillna("").astype(
        "str"
    ), delimiter
