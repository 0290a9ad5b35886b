"""What SPEC CPU's three report formats share: which runs count, and what they are called."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from mteanalysis.importers.reading import Reading

BENCHMARK = re.compile(r"[4-69]\d\d\.\w+")
PASSED, NOT_RUN = "S", "NR"


class Run(NamedTuple):
    benchmark: str
    tune: str
    status: str
    seconds: float
    line: int
    is_rate: bool
    # Copies of a rate run, or threads of a speed run.
    width: float = 1
    size: str = "ref"
    # What else the report prints of the run, to tell a copy of base from a like peak run.
    fingerprint: str = ""


def reading_of(reports: list[list[Run]]) -> Reading:
    reading, done = Reading(), Counter[tuple[str, str, float]]()
    for report in reports:
        runs = [run for run in report if run.status != NOT_RUN and "specrand" not in run.benchmark]
        copied = _copied_from_base(runs)
        for run in runs:
            if run.tune == "peak" and run.benchmark in copied:
                reading.leave_out("peak results that repeat base")
            elif run.status != PASSED:
                reading.leave_out(f"failed runs ({run.status})")
            else:
                condition = _condition(run)
                done[run.benchmark, condition, run.width] += 1
                reading.add(
                    run.benchmark,
                    "time",
                    run.seconds,
                    "s",
                    invocation=done[run.benchmark, condition, run.width],
                    params={"copies" if run.is_rate else "threads": run.width}
                    if run.width != 1
                    else {},
                    line=run.line,
                    experiment="spec2006" if _is_2006(run) else "spec2017",
                    condition=condition,
                    direction="lower",
                )
    return reading


def _is_2006(run: Run) -> bool:
    return run.benchmark.startswith("4")


def _condition(run: Run) -> str:
    mode = "rate" if run.is_rate else "" if _is_2006(run) else "speed"
    return "-".join(part for part in (mode, run.tune, run.size) if part not in ("", "base", "ref"))


def _copied_from_base(runs: list[Run]) -> set[str]:
    """With `basepeak`, a report lists base's runs again under peak."""
    shown = defaultdict(list)
    for run in runs:
        shown[run.benchmark, run.tune].append(repr((run.seconds, run.width, run.fingerprint)))
    names = {run.benchmark for run in runs}
    return {name for name in names if shown[name, "peak"] == shown[name, "base"]}
