"""The ratios that speak of whole programs on hardware, and which of them are cliffs."""

import pandas as pd

from mteanalysis.analysis.geomeans import without_parts
from mteanalysis.data.experiments import describe
from mteanalysis.data.schema import HARDWARE_EVIDENCE
from mteanalysis.data.settings import Settings
from mteanalysis.data.variants import BREAKDOWNS

# One suite on one core: the unit that the book compares.
SERIES = ["experiment", "dataset", "device", "core", "condition"]
WORKLOAD = ["workload", "params"]


def program_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """`table` holds the ratios of every dataset, with a `primary` column."""
    programs = [e for e in table["experiment"].unique() if describe(e).family == "programs"]
    table = without_parts(table)
    return table[
        table["experiment"].isin(programs)
        & table["primary"]
        & table["evidence"].isin(HARDWARE_EVIDENCE)
        & ~table["condition"].isin(BREAKDOWNS)
    ]


def is_cliff(ratios: pd.DataFrame, settings: Settings) -> pd.Series:
    """A large ratio that could be noise is no cliff."""
    return (ratios["ratio"] >= settings.cliff) & ~(ratios["low"] <= 1)
