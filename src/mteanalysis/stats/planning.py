"""How many runs a question needs, and what too few can seem to show."""

import numpy as np
from scipy import special, stats

_MOST_RUNS = 100_000


def runs_needed(spread: float, margin: float, confidence: float) -> float:
    """Runs a side for an interval within `margin` of its ratio, given the sd of the log values."""
    runs = np.arange(2, _MOST_RUNS)
    half = special.stdtrit(2 * runs - 2, (1 + confidence) / 2) * spread * np.sqrt(2 / runs)
    enough = half <= np.log1p(margin)
    return float(runs[enough.argmax()]) if enough.any() else float("inf")


def separated_p(below: int, above: int) -> float:
    """Mann and Whitney's p-value, by the normal approximation, for samples that do not overlap."""
    ranks = np.arange(below + above)
    return float(stats.mannwhitneyu(ranks[:below], ranks[below:], method="asymptotic").pvalue)
