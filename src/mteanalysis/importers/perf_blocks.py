"""Divides counts into runs where perf prints no heading: with -x, -j and -I."""

from bisect import bisect
from collections.abc import Sequence
from itertools import groupby

from mteanalysis.importers.perf_fields import STARTED
from mteanalysis.importers.perf_runs import Count, Run
from mteanalysis.importers.source import Source


def split_runs(source: Source, counts: list[Count]) -> list[Run]:
    starts = [number for number, line in enumerate(source.lines, start=1) if STARTED.match(line)]
    if starts and counts and starts[-1] > counts[-1].line:
        raise source.error("truncated: no counts follow; remove this line or run again", starts[-1])
    blocks = []
    for starts_before, group in groupby(counts, lambda count: bisect(starts, count.line)):
        section = list(group)
        if any(count.stamp is not None for count in section):
            blocks += split_intervals(source, section)
        else:
            blocks += _split_repeats(source, section, is_marked=starts_before > 0)
    return [Run(counts=block, last_line=block[-1].line) for block in blocks]


def split_intervals(source: Source, counts: list[Count]) -> list[list[Count]]:
    """A run ends where the clock goes back. Counts with no stamp are its --summary."""
    blocks: list[list[Count]] = []
    for count in counts:
        before = blocks[-1][-1].stamp if blocks else None
        if not blocks or (count.stamp is not None and (before is None or count.stamp < before)):
            blocks.append([])
        blocks[-1].append(count)
    for block in blocks:
        sizes = [len(list(group)) for _, group in groupby(block, lambda count: count.stamp)]
        # Idle threads are not printed, so their number may vary.
        if len(sizes) > 1 and sizes[-1] < min(sizes[:-1]) and "thread" not in dict(block[0].place):
            raise source.error(
                "truncated: the last interval lacks events; remove it or run again", block[-1].line
            )
    return blocks


def _split_repeats(source: Source, counts: list[Count], is_marked: bool) -> list[list[Count]]:
    """Runs appended by the shell have no mark between them, but list the same events."""
    keys = [count.key for count in counts]
    period = _shortest_period(keys)
    if len(keys) % period:
        period = len(keys)
    if period == len(keys) and len(set(keys)) < period and not is_marked:
        raise source.error(
            "events repeat unevenly, so it is truncated or its runs cannot be told apart; "
            "write it with perf stat -o FILE --append",
            counts[-1].line,
        )
    return [counts[start : start + period] for start in range(0, len(counts), period)]


def _shortest_period(items: Sequence[object]) -> int:
    """By Knuth, Morris and Pratt's table of borders, in linear time."""
    borders = [0]
    for item in items[1:]:
        border = borders[-1]
        while border and item != items[border]:
            border = borders[border - 1]
        borders.append(border + (item == items[border]))
    return len(items) - borders[-1]
