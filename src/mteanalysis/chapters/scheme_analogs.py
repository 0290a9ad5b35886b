"""Tagging schemes run both with tag instructions and with an analog of them, on one device."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from mteanalysis.chapters.suites import geomeans, workloads
from mteanalysis.data.variants import ANALOG_CONDITION, variant_title
from mteanalysis.page.exhibits import figure
from mteanalysis.page.markup import bullets, phrase
from mteanalysis.page.words import percent, times, with_series
from mteanalysis.plots.scatter import agreement_plot

_SAME = ["dataset", "device", "core", "variant", "workload", "params", "metric"]


def analog_pairs(ratios: pd.DataFrame) -> pd.DataFrame:
    """The hardware ratios that have an `analog` one beside them."""
    ratios = ratios[ratios["primary"]]
    analog = ratios.loc[ratios["condition"] == ANALOG_CONDITION, [*_SAME, "ratio"]]
    hardware = ratios[ratios["condition"] == ""]
    return with_series(hardware.merge(analog.rename(columns={"ratio": "analog"}), on=_SAME))


def analog_summary(pairs: pd.DataFrame) -> Markup:
    sentences = []
    for (series, variant), rows in pairs.groupby(["series", "variant"], sort=False):
        cells, whole = workloads(rows), geomeans(rows)
        typical = whole if len(whole) else cells
        errors = np.abs(np.log(cells["analog"] / cells["ratio"]))
        sentences.append(
            phrase(
                "**{scheme}** on the {device}: the analog gives {analog} and hardware {hardware}, "
                "with a mean error of {error} a benchmark.",
                scheme=variant_title(variant),
                device=series,
                analog=times(np.exp(np.log(typical["analog"]).mean()), 3),
                hardware=times(np.exp(np.log(typical["ratio"]).mean()), 3),
                error=percent(np.expm1(errors.mean()), 1) or "unknown size",
            )
        )
    return bullets(sentences)


def analog_figure(pairs: pd.DataFrame) -> Iterator[Markup]:
    cells = workloads(pairs)
    if len(cells):
        drawn = cells.assign(
            x=cells["ratio"], y=cells["analog"], hue=cells["variant"], panel=cells["series"]
        )
        caption = phrase(
            "**An analog of tagging against real tag instructions.** A mark is one benchmark. "
            "Below the dashed line, the analog is too optimistic."
        )
        alt = "Scatter plot of each scheme's slowdown under its analog against that on hardware."
        yield figure(
            "scheme-analogs", agreement_plot(drawn, "hardware", "analog"), cells, caption, alt
        )
