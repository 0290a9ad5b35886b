"""Finds a counter among a dataset's metrics, under any name that perf or simpleperf gives it."""

import re
from collections import defaultdict
from collections.abc import Iterable

CYCLES, INSTRUCTIONS = "cycles", "instructions"
FRONT_END, BACK_END = "stall_frontend", "stall_backend"
CHECKED, CHECKED_READS, CHECKED_WRITES = (f"mem_access_checked{end}" for end in ("", "_rd", "_wr"))

_OTHER_NAMES = {
    CYCLES: ("cpu_cycles",),
    INSTRUCTIONS: ("inst_retired",),
    FRONT_END: ("stalled_cycles_frontend",),
    BACK_END: ("stalled_cycles_backend",),
    CHECKED: (),
    CHECKED_READS: ("mem_access_rd_checked",),
    CHECKED_WRITES: ("mem_access_wr_checked",),
}
_USUAL = {name: usual for usual, others in _OTHER_NAMES.items() for name in (usual, *others)}
# Such as cycles:u, raw-stall-backend and armv8_pmuv3_0/stall_backend/k.
_SPELLING = re.compile(r"(?:\w+/)?(?:raw_)?(?P<name>\w+)(?:[:/](?P<mode>[uk]))?/?")


def counters_among(metrics: Iterable[str]) -> dict[str, str]:
    """The metric that holds each counter, by its usual name and mode, such as `cycles:k`."""
    found = defaultdict(list)
    for metric in dict.fromkeys(metrics):
        spelled = _SPELLING.fullmatch(metric.lower().replace("-", "_"))
        if spelled and spelled["name"] in _USUAL:
            mode = f":{spelled['mode']}" if spelled["mode"] else ""
            found[_USUAL[spelled["name"]] + mode].append(metric)
    # Counts from several PMUs each cover a part of the run, and perf scales each to the whole.
    plain = {name: [m for m in held if "/" not in m] or held for name, held in found.items()}
    return {name: held[0] for name, held in plain.items() if len(held) == 1 or "/" not in held[0]}
