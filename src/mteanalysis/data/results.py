"""The tables that the analysis stage writes and the chapters read."""

from pathlib import Path

import numpy as np
import pandas as pd

RESULTS_FOLDER = Path("build/tables")

# CSV has no types, and a device may well be called 9 or NA. Any other column is a number or a flag.
TEXT_COLUMNS = frozenset(
    """
    answer baseline basis cause cause_split caveat check cited claim claimed command condition
    core counter_cause credit dataset datasets description detail device direction estimator
    evidence experiment experiments file id interval judged_by kind licence mechanism metric model
    needs note outcome params predictor predictor_dataset printed_dataset printed_device reason
    reference scale section sha256 source source_name split statement step title topic unit
    variant verdict warnings where workload worst_workload
    """.split()  # noqa: SIM905
)
_FLAG_COLUMNS = frozenset(["cliff", "interpreted", "one_process", "primary", "reproduced"])


def write_result(folder: Path, name: str, table: pd.DataFrame) -> None:
    """Six significant digits: more than any run supports, and the same on every processor."""
    table = table.copy()
    for column in table.columns.difference(list(TEXT_COLUMNS | _FLAG_COLUMNS)):
        # Rounding in two steps keeps a last-bit difference from tipping an exact tie.
        numbers = table[column].to_numpy(dtype=float, na_value=np.nan)
        table[column] = [_spell(float(f"{number:.11g}")) for number in numbers]
    path = folder / f"{name}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, lineterminator="\n")


def _spell(number: float) -> str:
    if np.isnan(number):
        return ""
    return "0" if abs(number) < 1e-13 else f"{number:.6g}"


def read_result(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype="str", keep_default_na=False)
    for column in table.columns.difference(list(TEXT_COLUMNS)):
        if column in _FLAG_COLUMNS:
            table[column] = table[column] == "True"
        else:
            table[column] = pd.to_numeric(table[column]).astype(float)
    return table
