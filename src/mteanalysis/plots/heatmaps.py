"""Ratios over a grid of two parameters."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import seaborn as sns

from mteanalysis.plots.series import panels
from mteanalysis.plots.sheet import Sheet
from mteanalysis.plots.theme import FONT_POINTS, INK

Spell = Callable[[float], str]


def heat_map(
    table: pd.DataFrame, x_label: str, y_label: str, spell_x: Spell, spell_y: Spell
) -> Sheet:
    """Colours the ratio `value` over `x` and `y`, and prints it; in bold where it is `certain`."""
    parts = panels(table)
    xs, ys = sorted(table["x"].unique()), sorted(table["y"].unique(), reverse=True)
    sheet = Sheet(list(parts), x_label, y_label, max(0.6, 0.2 * len(ys)), 2, shares_rows=True)
    # The colour is of the log ratio, and pale at 1, whether the cell is slower or faster.
    extent = max(np.abs(np.log(table["value"])).max(), np.log(2))
    colours = sns.color_palette("vlag", as_cmap=True)
    for axes, part in zip(sheet.axes, parts.values(), strict=True):
        grid = part.pivot_table(index="y", columns="x", values="value").reindex(
            index=ys, columns=xs
        )
        axes.pcolormesh(np.log(grid), cmap=colours, vmin=-extent, vmax=extent, ec="white", lw=0.5)
        for cell in part.itertuples():
            axes.text(
                xs.index(cell.x) + 0.5,
                ys.index(cell.y) + 0.5,
                f"{cell.value:.2f}",
                ha="center",
                va="center_baseline",
                fontsize=min(FONT_POINTS - 0.5, 48 / len(xs)),
                fontweight="bold" if cell.certain else "normal",
                color="white" if abs(np.log(cell.value)) > 0.7 * extent else INK,
            )
        every = int(np.ceil(len(xs) / 6))
        axes.set_xticks(np.arange(len(xs))[::every] + 0.5, [spell_x(x) for x in xs[::every]])
        axes.set_yticks(np.arange(len(ys)) + 0.5, [spell_y(y) for y in ys])
        axes.set_ylim(len(ys), 0)
        axes.grid(False)
    return sheet
