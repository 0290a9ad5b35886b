"""What every family of figures does with its `panel` and `hue` columns."""

from collections.abc import Mapping

import pandas as pd

from mteanalysis.data.variants import variant_order, variant_title
from mteanalysis.plots.sheet import Key
from mteanalysis.plots.theme import SEQUENCE, style_of

Keys = Mapping[str, Key]


def variant_keys(variants: pd.Series) -> dict[str, Key]:
    names = sorted(variants.unique(), key=variant_order)
    return {name: Key(variant_title(name), style_of(name)) for name in names}


def plain_keys(labels: pd.Series) -> dict[str, Key]:
    """For series that are not variants, in their order of appearance."""
    names = labels.unique()
    return {name: Key(name, SEQUENCE[i % len(SEQUENCE)]) for i, name in enumerate(names)}


def panels(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if "panel" not in table:
        return {"": table}
    return dict(list(table.groupby("panel", sort=False)))


def seaborn_styles(keys: Keys) -> dict[str, object]:
    return {
        "hue": "hue",
        "style": "hue",
        "palette": {name: key.style.colour for name, key in keys.items()},
        "markers": {name: key.style.marker for name, key in keys.items()},
        "legend": False,
    }
