"""One ratio against another, with the diagonal on which the two agree."""

import pandas as pd
import seaborn as sns

from mteanalysis.plots.axes import ratio_axis, span
from mteanalysis.plots.series import Keys, panels, seaborn_styles, variant_keys
from mteanalysis.plots.sheet import Sheet
from mteanalysis.plots.theme import GREY


def agreement_plot(
    table: pd.DataFrame, x_label: str, y_label: str, keys: Keys | None = None, columns: int = 3
) -> Sheet:
    """Draws `y` against `x` for each `hue`. `panel` and y's `low` and `high` are optional."""
    keys = keys or variant_keys(table["hue"])
    table = table.reindex(columns=list(dict.fromkeys([*table, "low", "high"])))
    parts = panels(table)
    height = 1.7 if min(columns, len(parts)) > 2 else 2.6
    sheet = Sheet(list(parts), x_label, y_label, height, columns, keys=list(keys.values()))
    for axes, part in zip(sheet.axes, parts.values(), strict=True):
        limits = span(part, ["x", "y"], 1)
        axes.plot(limits, limits, color=GREY, linewidth=0.8, linestyle="dashed", zorder=1.5)
        spread = part.dropna(subset=["low", "high"])
        colours = [keys[hue].style.colour for hue in spread["hue"]]
        axes.vlines(spread["x"], spread["low"], spread["high"], colours, linewidth=0.8)
        sns.scatterplot(
            part, x="x", y="y", s=18, linewidth=0, alpha=0.85, zorder=3, ax=axes,
            **seaborn_styles(keys),
        )  # fmt: skip
        ratio_axis(axes, "x", limits)
        ratio_axis(axes, "y", limits)
    return sheet
