"""Android's simpleperf."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from mteanalysis.collect.counters.events import Event
from mteanalysis.collect.counters.tool import SAMPLES_A_SECOND, Spent, Tool
from mteanalysis.importers import simpleperf
from mteanalysis.importers.perf_runs import Count
from mteanalysis.importers.source import Source

_OWN_NAMES = {"cycles": "cpu-cycles", "instructions": "instructions"}
_ENTRY = re.compile(r"^(\d+) {2,}(\S.*?) {2,}(\S.*?) *$", re.MULTILINE)


class Simpleperf(Tool):
    program = "simpleperf"
    how_to_install = "put the NDK's in the device's PATH"
    how_to_permit = "pass --root, or run `adb shell setprop security.perf_harden 0`"
    how_to_permit_kernel = "pass --root"

    def label(self, event: Event) -> str:
        """By number, since its names for Arm's events differ between releases."""
        name = event.name if event.number is None else f"r{event.number:x}"
        return event._replace(name=_OWN_NAMES.get(event.name, name)).metric

    def stat(self, group: Sequence[Event], pmu: str, file: str) -> list[str]:
        # Only --verbose says for how long each event had a counter.
        events = ",".join(map(self.label, group))
        return [self.program, "stat", "--verbose", "-o", file, "--group", events]

    def counts(self, text: str, errors: str) -> list[Count]:
        if simpleperf.MULTIPLEXING in errors:
            return []
        return simpleperf.read_counts(Source(Path(self.program), text.encode()))

    def record(self, clock: Event, file: str) -> list[str]:
        return [self.program, "record", "-e", clock.metric, "-f", str(SAMPLES_A_SECOND), "-o", file]

    def report(self, file: str) -> list[str]:
        columns = ["--sort", "dso,symbol", "--raw-period", "--no-show-ip"]
        return [self.program, "report", *columns, "-i", file]

    def profile(self, text: str) -> list[Spent]:
        return [
            Spent(posixpath.basename(file), "" if symbol == "unknown" else symbol, int(ns) / 1e9)
            for ns, file, symbol in _ENTRY.findall(text)
        ]
