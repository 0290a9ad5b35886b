"""What `perf stat` and `simpleperf stat` report in any of their forms, and the rows it gives."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from mteanalysis.importers.pooling import Summary, pooled
from mteanalysis.importers.reading import Reading

# As printed, in lower case, and as a dataset spells them.
PRINTED_UNITS = {
    "msec": "ms", "ms": "ms", "usec": "us", "us": "us", "ns": "ns", "joules": "J", "bytes": "B",
    "mib": "MiB", "seconds": "s",
}  # fmt: skip
_CYCLE_EVENT = re.compile(r"(?<![a-z])cycles(?![a-z])|clk_unhalted", re.IGNORECASE)

# Params such as (("cpu", "3"),).
Place = tuple[tuple[str, str], ...]


@dataclass
class Count:
    line: int
    event: str
    value: float = math.nan
    unit: str = ""
    # "not counted" or "not supported", in place of a value.
    absence: str = ""
    place: Place = ()
    # When its interval ended, in seconds. None for a count of the whole run.
    stamp: float | None = None
    percent_counted: float = 100.0
    is_of_repeats: bool = False

    @property
    def key(self) -> tuple[str, Place]:
        return self.event.lower(), self.place

    @property
    def is_idle(self) -> bool:
        """The program never ran, as opposed to the event never getting a counter."""
        return self.absence == "not counted" and self.percent_counted == 100


@dataclass
class Run:
    """One block of output. With -r it stands for several processes."""

    command: str = ""
    counts: list[Count] = field(default_factory=list)
    elapsed: Summary | None = None
    last_line: int = 0


def rows_of(runs: list[Run], reading: Reading) -> Reading:
    by_command = defaultdict(list)
    for run in runs:
        by_command[run.command].append(run)
    for command, blocks in by_command.items():
        _add_elapsed(reading, blocks)
        for invocation, run in enumerate(blocks, start=1):
            _add_counts(reading, run, invocation)
        if len(blocks) > 1:
            reading.warn(
                f"several blocks {'repeat a' if command else 'name no'} command, and are read as "
                "runs of one variant; if they are different arms or programs, split the file"
            )
    return reading


def _add_elapsed(reading: Reading, blocks: list[Run]) -> None:
    command = blocks[0].command
    times = {number: run.elapsed for number, run in enumerate(blocks, start=1) if run.elapsed}
    if any(time.n > 1 for time in times.values()):
        mean, n, sd = pooled(list(times.values()))
        reading.add(
            command, "time", mean, "s",
            direction="lower", kind="summary", n=n, sd=sd, of="invocations",
        )  # fmt: skip
        return
    for invocation, time in times.items():
        reading.add(command, "time", time.mean, "s", invocation=invocation, direction="lower")


def _add_counts(reading: Reading, run: Run, invocation: int) -> None:
    distinct: dict[object, Count] = {}
    for count in run.counts:
        # An event in several groups is printed for each, and may have been counted in only one.
        earlier = distinct.get((count.key, count.stamp))
        if earlier is None or (earlier.absence and not count.absence):
            distinct[count.key, count.stamp] = count
    reading.leave_out("further counts of one event", len(run.counts) - len(distinct))

    counts = list(distinct.values())
    stamps = sorted({count.stamp for count in counts if count.stamp is not None})
    intervals = {stamp: number for number, stamp in enumerate(stamps, start=1)}
    for count in counts + _interval_totals(counts):
        unit = dataset_unit(count)
        if count.absence:
            reading.leave_out(f"events {count.absence}")
        elif not unit:
            reading.leave_out("counts in an unknown unit")
        else:
            interval = {} if count.stamp is None else {"interval": intervals[count.stamp]}
            reading.add(
                run.command, count.event, count.value, unit,
                invocation=invocation, params={**dict(count.place), **interval}, line=count.line,
                direction="lower",
            )  # fmt: skip


def _interval_totals(counts: list[Count]) -> list[Count]:
    """For each event that has no gap, and whose total the tool did not print."""
    printed = {count.key for count in counts if count.stamp is None}
    series = defaultdict(list)
    for count in counts:
        if count.key not in printed and not count.is_idle:
            series[count.key].append(count)
    return [
        replace(parts[0], stamp=None, value=round(math.fsum(part.value for part in parts), 6))
        for parts in series.values()
        if not any(part.absence for part in parts)
    ]


def dataset_unit(count: Count) -> str:
    if count.unit:
        return PRINTED_UNITS.get(count.unit.lower(), "")
    return "cycles" if _CYCLE_EVENT.search(count.event) else "count"
