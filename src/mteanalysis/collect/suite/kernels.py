"""The suite's own kernels, from collectors/programs, worked out again by other means."""

from collections.abc import Iterator
from itertools import islice
from random import Random

import numpy as np
from scipy.sparse.csgraph import dijkstra

from mteanalysis.collect.suite.cases import Case

_ROW = 16384


def _their_numbers() -> Iterator[int]:
    state = 1
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (state >> 32) % 1000


def _case(amount: int, checksum: int) -> Case:
    return Case(b"", f"{checksum}\n".encode().__eq__, (str(amount),))


def matrix(chance: Random, scale: int) -> Case:
    nodes = round(400 * scale ** (1 / 3))
    lengths = 1 + np.fromiter(_their_numbers(), float, nodes * nodes).reshape(nodes, nodes)
    far = dijkstra(lengths)
    # The kernel's way from a node to itself has at least one step.
    np.fill_diagonal(far, (lengths + far.T).min(axis=1))
    return _case(nodes, int(far.sum()))


def stencil(chance: Random, scale: int) -> Case:
    """The rows soon stop changing, and from then on a sweep need not be made."""
    sweeps, cost = 1500 * scale, list(islice(_their_numbers(), _ROW))
    best, gap, total, changing = [0] * _ROW, [0] * _ROW, 0, True
    for left in range(sweeps, 0, -1):
        if changing:
            before = best.copy()
            for at in range(1, _ROW):
                gap[at] = best[at - 1] // 2 + cost[at]
                best[at] = best[at] // 2 + max(gap[at - 1], gap[at]) // 2
            changing = best != before
        total += best[left % _ROW]
    return _case(sweeps, total)
