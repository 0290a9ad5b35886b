"""Turns the store loop's time into cycles, using the loop's own dependent adds as the clock."""

import numpy as np
import pandas as pd

from mteanalysis.analysis.arms import unit_scales
from mteanalysis.analysis.params import param_numbers
from mteanalysis.data.manifest import DEFAULT_BASELINE
from mteanalysis.data.settings import Settings
from mteanalysis.stats.prediction import slope

_SERIES = ["dataset", "device", "core", "condition"]
COLUMNS = [*_SERIES, "variant", "dependent_adds", "cycles", "low", "high", "evidence"]
_FEWEST_POINTS = 3


def store_cycles(levels: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Cycles an iteration. A dependent add takes one cycle, so the slope over adds is a cycle.

    The interval is that of the slope alone.
    """
    loop = levels[(levels["experiment"] == "store_loop") & (levels["metric"] == "time")]
    iterations = param_numbers(loop["params"], "iterations")
    loop = loop.assign(
        dependent_adds=param_numbers(loop["params"], "dependent_adds"),
        each=loop["value"] * unit_scales(loop) / iterations.where(iterations > 0),
    ).dropna(subset=["dependent_adds", "each"])
    parts = []
    for _, series in loop.groupby(_SERIES):
        clock = series[
            (series["variant"] == DEFAULT_BASELINE)
            & (series["dependent_adds"] >= settings.linear_from_adds)
        ]
        if clock["dependent_adds"].nunique() < _FEWEST_POINTS:
            continue
        adds, each = (clock[column].to_numpy(dtype=float) for column in ("dependent_adds", "each"))
        cycle = slope(adds, each, settings.confidence)
        if cycle.low > 0:
            scaled = np.outer(series["each"], [1 / cycle.value, 1 / cycle.high, 1 / cycle.low])
            parts.append(series.assign(cycles=scaled[:, 0], low=scaled[:, 1], high=scaled[:, 2]))
    return pd.concat(parts)[COLUMNS] if parts else pd.DataFrame(columns=COLUMNS)
