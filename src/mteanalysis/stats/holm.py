"""Holm's correction, for many families at once.

statsmodels' `multipletests` gives the same values, and the tests compare the two. It takes one
family a call and runs the garbage collector in each, which is too slow for thousands of families.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mteanalysis.stats.welch import Floats


def holm(p_values: ArrayLike, family: ArrayLike) -> Floats:
    """Adjusted p-values. A NaN is not a test: it stays NaN and does not enlarge its family."""
    tests = pd.DataFrame({"p": np.asarray(p_values), "family": np.asarray(family)})
    ranked = tests.dropna().sort_values("p", kind="stable")
    remaining = ranked.groupby("family").cumcount(ascending=False) + 1
    adjusted = (ranked["p"] * remaining).groupby(ranked["family"]).cummax().clip(upper=1)
    return np.asarray(adjusted.reindex(tests.index), dtype=float)
