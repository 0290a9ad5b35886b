"""Linux's perf."""

import re
from collections.abc import Sequence
from pathlib import Path

from mteanalysis.collect.counters.events import Event
from mteanalysis.collect.counters.tool import SAMPLES_A_SECOND, Spent, Tool
from mteanalysis.importers import perf_csv
from mteanalysis.importers.perf_runs import Count
from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import Source

_ENTRY = re.compile(r"^ *(\d+) *\t(.*?) *\t\[.\] (.*?) *$", re.MULTILINE)
_ADDRESS = re.compile(r"0x[0-9a-f]+|0+")


class Perf(Tool):
    program = "perf"
    how_to_install = "run `apt-get install linux-perf` there"
    how_to_permit = how_to_permit_kernel = (
        "pass --root, or run `sysctl kernel.perf_event_paranoid=1` there"
    )

    def label(self, event: Event) -> str:
        """Our own, since versions of perf differ in how they print a PMU and a mode."""
        return "mte_" + re.sub(r"\W", "_", event.metric)

    def stat(self, group: Sequence[Event], pmu: str, file: str) -> list[str]:
        events = ",".join(self._spelled(event, pmu) for event in group)
        return [self.program, "stat", "-x", ";", "-o", file, "-e", f"{{{events}}}", "--"]

    def _spelled(self, event: Event, pmu: str) -> str:
        name = f"name={self.label(event)}"
        if not pmu:
            what = event.name if event.number is None else f"r{event.number:x}"
            return f"{what}/{name}/{event.mode}"
        if event.number is not None:
            return f"{pmu}/event={event.number:#x},{name}/{event.mode}"
        in_sysfs = "cpu-cycles" if event.name == "cycles" else event.name
        return f"{pmu}/{in_sysfs},{name}/{event.mode}"

    def counts(self, text: str, errors: str) -> list[Count]:
        source = Source(Path(self.program), text.encode())
        runs = perf_csv.read_runs(source, Reading()) if perf_csv.recognises(source) else []
        return [count for run in runs for count in run.counts]

    def record(self, clock: Event, file: str) -> list[str]:
        # Nothing is copied to ~/.debug, and no thread waits a second for BPF events at the end.
        lean = ["--no-buildid", "--no-buildid-cache", "--no-bpf-event"]
        rate = ["-e", clock.metric, "-F", str(SAMPLES_A_SECOND)]
        return [self.program, "record", *lean, *rate, "-o", file, "--"]

    def report(self, file: str) -> list[str]:
        columns = ["--sort", "dso,sym", "--fields", "period,dso,sym", "-t", "\t"]
        return [self.program, "report", "--stdio", "--quiet", *columns, "-i", file]

    def profile(self, text: str) -> list[Spent]:
        return [
            Spent(file, "" if _ADDRESS.fullmatch(symbol) else symbol, int(nanoseconds) / 1e9)
            for nanoseconds, file, symbol in _ENTRY.findall(text)
        ]
