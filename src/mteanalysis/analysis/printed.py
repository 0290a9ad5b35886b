"""Sets a paper's printed ratios beside the published runs, by the paper's own estimator."""

import pandas as pd

from mteanalysis.analysis.ratios import combine, ratios
from mteanalysis.data.dataset import Dataset
from mteanalysis.data.schema import CELL
from mteanalysis.data.settings import Settings

COLUMNS = [*CELL, "printed_dataset", "printed", "dataset", "ratio", "reproduced", "evidence"]


def printed_beside_runs(
    datasets: list[Dataset], table: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """`ratio` is the pairwise median, and is missing where no published run backs the cell."""
    printed = table[(table["kind"] == "ratio") & (table["evidence"] == "published")]
    experiments = printed["experiment"].unique()
    parts = [
        ratios(
            dataset,
            settings,
            dataset.rows[dataset.rows["experiment"].isin(experiments)],
            "pairwise-median",
        )
        for dataset in datasets
        if dataset.manifest.evidence == "published" and not dataset.manifest.printed_in
    ]
    runs = combine(parts).table
    runs = runs.loc[runs["kind"] != "ratio", [*CELL, "dataset", "ratio"]]
    printed = printed.rename(columns={"dataset": "printed_dataset", "ratio": "printed"})
    both = printed.merge(runs, on=CELL, how="left").fillna({"dataset": ""})
    both["reproduced"] = (both["ratio"] - both["printed"]).abs() <= settings.printed_tolerance
    return both[COLUMNS]


def label_matches(table: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """How many of each device's printed ratios the published runs of each device give.

    A table whose rows fit another device's runs better than their own may be mislabelled.
    """
    published = table[(table["evidence"] == "published") & table["primary"]]
    printed = published.loc[published["kind"] == "ratio", [*CELL, "dataset", "ratio"]]
    printed = printed.rename(
        columns={"device": "printed_device", "dataset": "printed_dataset", "ratio": "printed"}
    )
    both = printed.merge(published[published["kind"] != "ratio"])
    both["matches"] = (both["ratio"] / both["printed"] - 1).abs() <= settings.label_tolerance
    pair = ["experiment", "printed_dataset", "printed_device", "dataset", "device", "evidence"]
    return both.groupby(pair, as_index=False).agg(
        cells=("matches", "size"), matches=("matches", "sum")
    )
