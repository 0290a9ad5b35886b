"""The median of all ratios between two samples, with the smallest and the largest."""

import numpy as np
from numpy.typing import NDArray

from mteanalysis.stats.groups import Groups
from mteanalysis.stats.welch import Floats

# At most this many ratios are held at once.
_BATCH = 2_000_000


def pairwise_ratios(
    samples: Groups, top: NDArray[np.intp], bottom: NDArray[np.intp]
) -> tuple[Floats, Floats, Floats]:
    """Median, minimum and maximum of group `top[i]` over group `bottom[i]`, for each i."""
    results = np.empty((3, len(top)))
    values = np.exp(samples.logs)
    shapes = np.column_stack([samples.size[top], samples.size[bottom]])
    for above, below in np.unique(shapes, axis=0):
        pairs = np.flatnonzero((shapes == (above, below)).all(axis=1))
        if above * below > _BATCH:
            for pair in pairs:
                results[:, pair] = _by_bisection(
                    samples.values(top[pair]), samples.values(bottom[pair])
                )
            continue
        step = _BATCH // (above * below)
        for batch in np.split(pairs, range(step, len(pairs), step)):
            tops = values[samples.start[top[batch], None] + np.arange(above)]
            bottoms = values[samples.start[bottom[batch], None] + np.arange(below)]
            ratios = (tops[:, :, None] / bottoms[:, None, :]).reshape(len(batch), -1)
            results[:, batch] = np.median(ratios, axis=1), ratios.min(axis=1), ratios.max(axis=1)
    return results[0], results[1], results[2]


def _by_bisection(top: Floats, bottom: Floats) -> tuple[float, float, float]:
    """Counts the ratios under a guess instead of listing them, which would take n × m memory."""
    top, bottom = np.sort(top), np.sort(bottom)
    smallest, largest = top[0] / bottom[-1], top[-1] / bottom[0]

    def ranked(rank: int) -> float:
        low, high = smallest, largest
        while high / low > 1 + 1e-11:
            guess = np.sqrt(low) * np.sqrt(high)
            under = np.searchsorted(top, guess * bottom, side="right").sum()
            low, high = (low, guess) if under > rank else (guess, high)
        return float(high)

    count = len(top) * len(bottom)
    middle = [ranked(rank) for rank in {(count - 1) // 2, count // 2}]
    return float(np.mean(middle)), smallest, largest
