"""A workload's parameters as numbers."""

import pandas as pd

from mteanalysis.data.schema import parse_params


def param_numbers(params: pd.Series, name: str) -> pd.Series:
    """One parameter of each row, NaN where it is absent or is not a number."""
    values = {text: parse_params(text).get(name) for text in params.unique()}
    return pd.to_numeric(params.map(values), errors="coerce").astype(float)


def swept(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The rows that have all these sizes or counts, each as a column; `x` repeats the first."""
    table = table.assign(**{name: param_numbers(table["params"], name) for name in names})
    sizes = table[list(names)]
    table = table[((sizes > 0) & (sizes < float("inf"))).all(axis=1)]
    return table.assign(x=table[names[0]])
