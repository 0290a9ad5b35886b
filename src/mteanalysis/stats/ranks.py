"""Tests on ranks."""

import numpy as np
from scipy import stats


def separated_p(below: int, above: int) -> float:
    """Mann and Whitney's p-value, by the normal approximation, for samples that do not overlap."""
    ranks = np.arange(below + above)
    return float(stats.mannwhitneyu(ranks[:below], ranks[below:], method="asymptotic").pvalue)
