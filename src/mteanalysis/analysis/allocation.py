"""Traced programs side by side, and how far they bear out Ampere's findings on SPEC CPU."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mteanalysis.analysis.params import param_numbers
from mteanalysis.data.allocation import DISTRIBUTIONS, SMALL_BYTES

REFERENCE = "glibc-like"
_TRACE = ["dataset", "device", "core", "workload", "evidence"]
# How many times another's count is "far more".
_FAR = 10


def _named(levels: pd.DataFrame) -> pd.DataFrame:
    """`program` names each trace, by its dataset too where a workload is in several."""
    levels = levels.astype({"value": float, "dataset": "str", "workload": "str"})
    source = levels["dataset"].str.removesuffix("-replay")
    shared = source.groupby(levels["workload"]).transform("nunique") > 1
    names = levels["workload"].mask(shared, levels["workload"] + " (" + source + ")")
    counted = levels["value"].mask(levels["unit"] != "s", levels["value"].round())
    return levels.assign(program=names, value=counted)


def distribution(levels: pd.DataFrame, metric: str) -> pd.DataFrame:
    rows = _named(levels[levels["variant"] == "off"])
    rows = rows[rows["metric"] == metric]
    up_to = param_numbers(rows["params"], DISTRIBUTIONS[metric])
    return rows[[*_TRACE, "program", "value"]].assign(up_to=up_to)


def programs(levels: pd.DataFrame) -> pd.DataFrame:
    """A row a trace, the busiest first."""
    rows = _named(levels[levels["variant"] == "off"])
    table = rows[rows["params"] == ""].pivot_table("value", [*_TRACE, "program"], "metric")
    wanted = ["allocations", "reallocations", "small_short_lived", "peak_live_bytes", "seconds"]
    wanted += ["bytes_requested", "large_bytes", "large_untouched_bytes"]
    table = table.reindex(columns=wanted).reset_index().rename_axis(columns=None)
    sizes = distribution(levels, "size")
    small = sizes[sizes["up_to"] <= SMALL_BYTES].groupby("program")["value"].sum()
    table = table.astype(dict.fromkeys(wanted, float))
    table = table.assign(requests=table["allocations"] + table["reallocations"])
    table = table[table["requests"] > 0].assign(
        small=table["program"].map(small).astype(float).fillna(0)
    )
    return table.assign(
        small_share=table["small"] / table["requests"],
        transient_share=table["small_short_lived"] / table["requests"],
        resized_share=table["reallocations"] / table["requests"],
        untouched_share=table["large_untouched_bytes"] / table["large_bytes"].replace(0, np.nan),
        lazy_saving=table["large_untouched_bytes"] / table["bytes_requested"].replace(0, np.nan),
    ).sort_values(["requests", "program"], ascending=[False, True], ignore_index=True)


def replays(levels: pd.DataFrame) -> pd.DataFrame:
    """A row a trace and policy. `work` and `memory` are over those of the REFERENCE."""
    rows = _named(levels[levels["variant"] != "off"])
    table = rows.pivot_table("value", [*_TRACE, "program", "variant"], "metric")
    table = table.reindex(columns=list(dict.fromkeys([*table, "granules_tagged", "peak_bytes"])))
    table = table.reset_index().rename_axis(columns=None)
    base = table[table["variant"] == REFERENCE].set_index("program")
    over = {
        name: table[column] / table["program"].map(base[column]).astype(float).replace(0, np.nan)
        for name, column in (("work", "granules_tagged"), ("memory", "peak_bytes"))
    }
    return table.assign(**over).dropna(subset=list(over))


class Finding(NamedTuple):
    statement: str
    # Its test's value for each relative that was traced, and whether that bears the finding out.
    values: pd.Series
    holds: pd.Series
    is_share: bool


def ampere_findings(traced: pd.DataFrame) -> Iterator[Finding]:
    """tcc stands for their gcc, xalan for xalancbmk and perl for perlbench."""

    def finding(
        statement: str, kin: list[str], column: str, test: Callable[[pd.Series], pd.Series]
    ) -> Iterator[Finding]:
        values = traced[traced["workload"].isin(kin)].set_index("program")[column].dropna()
        if len(values):
            yield Finding(statement, values, test(values), column.endswith("share"))

    busy, quiet = ["tcc", "xalan", "perl"], traced.loc[traced["workload"] == "x264", "small"]
    if len(quiet):
        statement = "gcc, xalancbmk and perlbench make far more small requests than x264"
        yield from finding(statement, busy, "small", lambda n: n > _FAR * quiet.max())
    statement = "Most of their blocks are small and short-lived"
    yield from finding(statement, busy, "transient_share", lambda share: share > 0.5)
    statement = "gcc and xalancbmk leave most of their large blocks untouched"
    yield from finding(statement, busy[:2], "untouched_share", lambda share: share > 0.5)
    yield from finding("perlbench never calls realloc", ["perl"], "reallocations", lambda n: n == 0)
