"""Curves over a size or a count, with their intervals as bands."""

from collections.abc import Callable

import pandas as pd
import seaborn as sns

from mteanalysis.plots.axes import binary_axis, log_axis, ratio_axis, span, spell_number
from mteanalysis.plots.series import Keys, panels, seaborn_styles, variant_keys
from mteanalysis.plots.sheet import Sheet


def curve_plot(
    table: pd.DataFrame,
    x_label: str,
    y_label: str,
    keys: Keys | None = None,
    *,
    spell_x: Callable[[float], str] = spell_number,
    columns: int = 3,
    is_ratio: bool = True,
    same_scale: bool = True,
) -> Sheet:
    """Draws `value` over a positive `x` for each `hue`; `low`, `high` and `panel` are optional."""
    keys = keys or variant_keys(table["hue"])
    table = table.reindex(columns=list(dict.fromkeys([*table, "low", "high"])))
    parts = panels(table)
    sheet = Sheet(
        list(parts), x_label, y_label, 1.75, columns, same_scale, keys=list(keys.values())
    )
    drawn = ["value", "low", "high"]
    for axes, part in zip(sheet.axes, parts.values(), strict=True):
        part = part.sort_values("x", kind="stable")
        for hue, series in part.dropna(subset=["low", "high"]).groupby("hue"):
            colour = keys[hue].style.colour
            axes.fill_between(
                series["x"], series["low"], series["high"], color=colour, alpha=0.2, linewidth=0
            )
        sns.lineplot(
            part,
            x="x",
            y="value",
            estimator=None,
            dashes=False,
            linewidth=1.1,
            markersize=3.8,
            markeredgewidth=0,
            ax=axes,
            **seaborn_styles(keys),
        )
        binary_axis(axes, part["x"], spell_x, 5)
        scope = table if same_scale else part
        if is_ratio:
            ratio_axis(axes, "y", span(scope, drawn, 1), 7)
        else:
            log_axis(axes, "y", span(scope, drawn), most=7)
    return sheet
