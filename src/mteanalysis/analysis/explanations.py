"""Sets what the sources say of a cliff beside what the data isolate."""

from collections.abc import Iterable

import pandas as pd

from mteanalysis.data.claims import ClaimsFile, citation


def with_explanations(cliffs: pd.DataFrame, files: Iterable[ClaimsFile]) -> pd.DataFrame:
    """Adds the `mechanism` that a claim gives for each cliff, and what it `needs` to be checked."""
    added = ["claim", "mechanism", "cited", "needs"]
    cliffs = cliffs.assign(**dict.fromkeys(added, ""))
    for file in files:
        for claim in file.claims:
            if claim.explains is None or cliffs.empty:
                continue
            covered = cliffs["claim"] == ""
            for column in ("device", "core", "variant", "workload"):
                covered &= cliffs[column].isin(getattr(claim.explains, column))
            cited = citation(file.source, claim)
            cliffs.loc[covered, added] = [claim.id, claim.explains.mechanism, cited, claim.needs]
    return cliffs
