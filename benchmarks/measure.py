"""Times whole commands, as a user meets them."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

MTE = Path(sys.executable).with_name("mte")


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


class Line(NamedTuple):
    what: str
    value: float
    unit: str
    target: float | None
    peer: str = ""


def measure(*command: str | Path, cwd: Path, runs: int = 3) -> Cost:
    """The median wall time, and the largest peak memory, of `runs` runs."""
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {' '.join(map(str, command))}")
        kibibytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        costs.append(Cost(time.perf_counter() - start, kibibytes / 1024))
    return Cost(statistics.median(c.seconds for c in costs), max(c.mebibytes for c in costs))
