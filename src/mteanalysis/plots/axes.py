"""Scales and ticks: ratios on a log axis with a line at 1, sizes in binary units."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from mteanalysis.plots.theme import INK

Side = Literal["x", "y"]

# Round values within a decade, from the finest ladder to the coarsest.
_LADDERS = (
    (1, 1.02, 1.04, 1.06, 1.08, 1.1, 9.2, 9.4, 9.6, 9.8),
    (1, 1.05, 1.1, 1.15, 1.2, 1.25, 8.5, 9, 9.5),
    (1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 7, 8, 9),
    (1, 1.2, 1.4, 1.6, 1.8, 2, 2.4, 6, 8),
    (1, 1.5, 2, 3, 5, 7),
    (1, 1.5, 2, 3, 4, 6, 8),
    (1, 2, 4, 8),
    (1, 2, 5),
    (1, 3),
    (1,),
)


def spell_bytes(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024 or unit == "GiB":
            break
        size /= 1024
    return f"{size:.4g}\N{NO-BREAK SPACE}{unit}"


def spell_number(number: float) -> str:
    return f"{number:,.0f}" if number >= 1000 else f"{number:.4g}"


def spell_count(count: float) -> str:
    """Briefly, in thousands, millions or billions."""
    for unit in ("", "k", "M", "G"):
        if count < 1000 or unit == "G":
            break
        count /= 1000
    return f"{count:.0f}{unit}" if count >= 10 else f"{count:.2g}{unit}"


def span(table: pd.DataFrame, columns: list[str], *always: float) -> tuple[float, float]:
    """Limits that hold the values. A wide interval may run off the edge, not squash the rest."""
    points = table[[c for c in columns if c not in ("low", "high")]].to_numpy(dtype=float)
    logs = np.log([*points[points > 0], *always])
    low, high = logs.min(), logs.max()
    reach = max(high - low, 0.04)
    ends = table[[c for c in columns if c in ("low", "high")]].to_numpy(dtype=float)
    slack = max(reach / 4, 0.25)
    ends = np.clip(np.log(ends[ends > 0]), low - slack, high + slack)
    low, high = min([low, *ends]), max([high, *ends])
    reach = max(reach, high - low)
    return float(np.exp(low - reach * 0.07)), float(np.exp(high + reach * 0.07))


def log_axis(
    axes: Axes,
    side: Side,
    limits: tuple[float, float],
    suffix: str = "",
    most: int = 5,
    spell: Callable[[float], str] = spell_number,
) -> None:
    _scale(axes, side, limits, round_ticks(limits, most), lambda v: spell(v) + suffix)


def ratio_axis(axes: Axes, side: Side, limits: tuple[float, float], most: int = 5) -> None:
    log_axis(axes, side, limits, "×", most)
    draw = axes.axvline if side == "x" else axes.axhline
    draw(1, color=INK, linewidth=0.8, zorder=1.5)


def binary_axis(axes: Axes, values: pd.Series, spell: Callable[[float], str], most: int) -> None:
    """An x axis of sizes or counts, with ticks at powers of two."""
    low, high = np.log2(values.min()), np.log2(values.max())
    powers = np.arange(np.ceil(low), np.floor(high) + 1)
    ticks = list(2 ** powers[:: max(1, int(np.ceil(len(powers) / most)))])
    if values.nunique() <= most or len(ticks) < 2:
        ticks = sorted(values.unique())[:most]
    pad = max(high - low, 1) * 0.06
    _scale(axes, "x", (2 ** (low - pad), 2 ** (high + pad)), ticks, spell)


def _scale(
    axes: Axes,
    side: Side,
    limits: tuple[float, float],
    ticks: list[float],
    spell: Callable[[float], str],
) -> None:
    axes.set(**{f"{side}scale": "log", f"{side}lim": limits})
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: spell(value)))


def round_ticks(limits: tuple[float, float], most: int) -> list[float]:
    """The finest ladder that reaches across the limits without crowding."""
    low, high = limits
    width = np.log(high / low)
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for ladder in _LADDERS:
        ticks = sorted(t for t in np.outer(decades, ladder).ravel() if low <= t <= high)
        gaps = np.diff(np.log([low, *ticks, high]))
        spaced = len(ticks) >= 2 and gaps[1:-1].min() >= width / (most + 1)
        if spaced and gaps.max() <= width * 0.55:
            return ticks
    if len(ticks) > 2:
        step = int(np.ceil(len(ticks) / most))
        return [tick for tick in ticks if round(np.log10(tick)) % step == 0]
    if low <= 1 <= high:
        return (
            sorted({1.0, float(f"{high**0.8:.3g}")})
            if high > 1 / low
            else [float(f"{low**0.8:.3g}"), 1.0]
        )
    return sorted({float(f"{tick:.3g}") for tick in np.geomspace(low, high, 7)[1::2]})
