"""The ways that papers divide one sample by another."""

from collections.abc import Callable

import numpy as np

from mteanalysis.stats.groups import Groups
from mteanalysis.stats.pairwise import pairwise_ratios
from mteanalysis.stats.welch import Floats


def _pairwise_median(top: Floats, bottom: Floats) -> float:
    both = Groups(np.log(np.concatenate([top, bottom])), np.repeat([0, 1], [len(top), len(bottom)]))
    return float(pairwise_ratios(both, np.array([0]), np.array([1]))[0][0])


def _paired(top: Floats, bottom: Floats) -> Floats:
    """The first over the first, the second over the second, as far as both go."""
    count = min(len(top), len(bottom))
    return top[:count] / bottom[:count]


def _paired_trimmed_mean(top: Floats, bottom: Floats) -> float:
    """Drops a fifth of the ratios at each end."""
    ratios = np.sort(_paired(top, bottom))
    dropped = len(ratios) // 5
    return float(ratios[dropped : len(ratios) - dropped].mean())


RATIO_ESTIMATORS: dict[str, Callable[[Floats, Floats], float]] = {
    "geomean": lambda top, bottom: float(np.exp(np.log(top).mean() - np.log(bottom).mean())),
    "pairwise-median": _pairwise_median,
    "median-ratio": lambda top, bottom: float(np.median(top) / np.median(bottom)),
    "mean-ratio": lambda top, bottom: float(top.mean() / bottom.mean()),
    "paired-mean": lambda top, bottom: float(_paired(top, bottom).mean()),
    "paired-trimmed-mean": _paired_trimmed_mean,
}
