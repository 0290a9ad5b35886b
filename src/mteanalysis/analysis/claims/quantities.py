"""Computes a claim's quantity: its value by the source's estimator, and our interval."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mteanalysis.analysis.arms import estimate_of
from mteanalysis.analysis.claims.cells import CellFinder, NoDataError
from mteanalysis.data.claims import Cells, Comparison, Quantity
from mteanalysis.data.schema import GEOMEAN
from mteanalysis.errors import MteError
from mteanalysis.stats.welch import LogEstimate, average, contrast

Band = tuple[float, float]

_SUITE = ["dataset", "device", "core", "condition", "variant"]
_MOST_NAMED = 6


@dataclass(frozen=True)
class Found:
    value: float
    # Our interval at a given confidence; NaN where the data give none.
    interval: Callable[[float], Band]
    cells: pd.DataFrame
    estimate: LogEstimate | None = None


def selections(quantity: Quantity) -> Iterator[Cells]:
    if quantity.compare:
        yield from selections(quantity.compare.first)
        yield from selections(quantity.compare.second)
    elif quantity.equivalence:
        yield from selections(quantity.equivalence.of)
    else:
        yield getattr(quantity, quantity.kind)


def evaluate(quantity: Quantity, finder: CellFinder, estimator: str, band: Band) -> Found:
    """`band` matters only to `every`, which stands or falls with the cell that fits it least."""
    if quantity.equivalence:
        return evaluate(quantity.equivalence.of, finder, estimator, band)
    if quantity.compare:
        first, second = (
            evaluate(part, finder, estimator, band)
            for part in (quantity.compare.first, quantity.compare.second)
        )
        return _compare(first, second, quantity.compare)

    wanted: Cells = getattr(quantity, quantity.kind)
    cells = finder.find(wanted, estimator)
    printed_geomean = cells["workload"] == GEOMEAN
    if quantity.kind == "geomean":
        _require_one(cells, _SUITE, "suites")
        return _geomean(cells[printed_geomean] if printed_geomean.any() else cells)
    cells = cells[~printed_geomean]
    if cells.empty:
        raise NoDataError("the table prints only a geomean")
    if quantity.kind == "cell":
        _require_one(cells, [*_SUITE, "workload", "params"], "cells")
        return _geomean(cells)
    if wanted.dataset is None:
        _require_one(cells, ["dataset"], "datasets")
    if quantity.kind == "median":
        return Found(float(cells["value"].median()), lambda _: (np.nan, np.nan), cells)
    if quantity.kind == "every":
        return _least_fitting(cells, band)
    return _extreme(cells, largest=quantity.kind == "worst")


def _require_one(cells: pd.DataFrame, columns: list[str], what: str) -> None:
    distinct = cells[columns].drop_duplicates()
    if len(distinct) == 1:
        return
    choices = []
    for column in columns:
        names = [name or "''" for name in distinct[column].unique()]
        if len(names) > 1:
            more = ", ..." if len(names) > _MOST_NAMED else ""
            choices.append(f"{column} ({', '.join(names[:_MOST_NAMED])}{more})")
    raise MteError(f"matches {len(distinct)} {what}; name one {' and one '.join(choices)}")


def _from_estimate(value: float, estimate: LogEstimate, cells: pd.DataFrame) -> Found:
    def interval(confidence: float) -> Band:
        low, high = estimate.interval(confidence)
        return low.item(), high.item()

    return Found(value, interval, cells, estimate)


def _geomean(cells: pd.DataFrame) -> Found:
    estimate = average(estimate_of(cells), np.zeros(len(cells), dtype=np.intp))
    value = cells["value"].iloc[0] if len(cells) == 1 else np.exp(np.log(cells["value"]).mean())
    return _from_estimate(float(value), estimate, cells)


def _extreme(cells: pd.DataFrame, largest: bool) -> Found:
    """The largest of many noisy values is biased upward, so its lower limit is Bonferroni's."""
    estimate = estimate_of(cells)

    def interval(confidence: float) -> Band:
        low, high = estimate.interval(confidence)
        joint_low, joint_high = estimate.interval(1 - (1 - confidence) / len(cells))
        if largest:
            return float(joint_low.max()), float(high.max())
        return float(low.min()), float(joint_high.min())

    value = cells["value"].max() if largest else cells["value"].min()
    return Found(float(value), interval, cells)


def _least_fitting(cells: pd.DataFrame, band: Band) -> Found:
    best, worst = _extreme(cells, largest=False), _extreme(cells, largest=True)
    return best if band[0] - best.value > worst.value - band[1] else worst


def _compare(first: Found, second: Found, comparison: Comparison) -> Found:
    """Takes the two as independent. A shared baseline then widens the interval, never narrows."""
    cells = pd.concat([first.cells, second.cells], ignore_index=True)
    if comparison.by == "ratio" and first.estimate and second.estimate and second.value:
        estimate = contrast([(1, first.estimate), (-1, second.estimate)])
        return _from_estimate(first.value / second.value, estimate, cells)

    shift = 1.0 if comparison.by == "overhead" else 0.0

    def combine(one: float, other: float) -> float:
        if comparison.by == "difference":
            return one - other
        return (one - shift) / (other - shift) if other != shift else np.nan

    def interval(confidence: float) -> Band:
        ones, others = (part.interval((1 + confidence) / 2) for part in (first, second))
        if comparison.by != "difference" and others[0] <= shift <= others[1]:
            return -np.inf, np.inf
        corners = [combine(one, other) for one in ones for other in others]
        return float(np.min(corners)), float(np.max(corners))

    value = combine(first.value, second.value)
    if np.isnan(value):
        raise NoDataError("the second quantity is zero, so it cannot divide the first")
    return Found(value, interval, cells)
