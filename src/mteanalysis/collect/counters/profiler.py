"""One run of perf or simpleperf on a device: a group of counts, or a profile."""

import re
import shlex
from collections.abc import Sequence

from mteanalysis.collect.counters.events import KERNEL, USER, Event
from mteanalysis.collect.counters.launcher import Launch, Launcher
from mteanalysis.collect.counters.perf import Perf
from mteanalysis.collect.counters.simpleperf import Simpleperf
from mteanalysis.collect.counters.tool import Spent, Tool
from mteanalysis.collect.tasks import Command, Outcome, Site
from mteanalysis.errors import MeasurementError, MteError

# For trials. It is tagged where it can be, so that a counter of checks has some to count.
IDLE = Command(
    ["sh", "-c", ":"], {"GLIBC_TUNABLES": "glibc.mem.tagging=1", "MEMTAG_OPTIONS": "async"}
)

_FOLDER = "counters"
_DENIED = re.compile(r"paranoid|permission|not permitted|perf_harden|is limited", re.IGNORECASE)

Counts = dict[Event, float]


class Profiler:
    """Raises MteError, with the remedy, if the device has no tool that may watch a program."""

    def __init__(self, site: Site) -> None:
        device = self._device = site.device
        self.tool: Tool = Simpleperf() if site.found.android else Perf()
        name, program = device.target.name, self.tool.program
        if device.is_borrowed:
            raise MteError(
                f"{name}: perf would see the emulator and not the program; count on hardware, or "
                "practise with --target qemu-system"
            )
        if not device.shell(f"command -v {program}").strip():
            guest = device.target.emulator and "run `mte guest --package linux-perf`"
            raise MteError(f"{name}: has no {program}; {guest or self.tool.how_to_install}")
        device.undo_at_exit(f"rm -rf {_FOLDER}")
        folder = device.shell(f"mkdir -p {_FOLDER} && cd {_FOLDER} && pwd").removesuffix("\n")
        self._file, self._launcher = f"{folder}/output", Launcher(site)

        # Every kernel counts page faults, so these two trials show only what is permitted.
        launch, counts = self.count([Event("page-faults", mode=USER)], "", IDLE, ())
        if not counts:
            raise MteError(f"{name}: {self._refusal(launch.outcome)}")
        _, counts = self.count([Event("page-faults", mode=KERNEL)], "", IDLE, ())
        self.sees_kernel = any(counts.values())

    def _refusal(self, outcome: Outcome) -> str:
        program = self.tool.program
        if _DENIED.search(outcome.errors):
            return f"{program} is not permitted to count; {self.tool.how_to_permit}"
        cause = outcome.failure or "it gave no count"
        return f"{program} does not work ({cause}); check `{program} stat true` there"

    def count(
        self, group: Sequence[Event], pmu: str, command: Command, cpus: Sequence[int]
    ) -> tuple[Launch, Counts]:
        """Gives only the events that had a counter throughout."""
        launch = self._launch(self.tool.stat(group, pmu, self._file), command, cpus)
        text = self._device.read([self._file]).get(self._file, "")
        try:
            counts = self.tool.counts(text + "\n", launch.outcome.errors) if launch.ran else []
        except MteError:
            counts = []
        whole = {c.event: c.value for c in counts if not c.absence and c.percent_counted >= 100}
        labels = {event: self.tool.label(event) for event in group}
        return launch, {event: whole[label] for event, label in labels.items() if label in whole}

    def sample(self, command: Command, cpus: Sequence[int]) -> tuple[Launch, list[Spent]]:
        """A timer takes the samples, so this needs no hardware counter."""
        clock = Event("cpu-clock", mode="" if self.sees_kernel else USER)
        launch = self._launch(self.tool.record(clock, self._file), command, cpus)
        if not launch.ran or launch.outcome.failure:
            return launch, []
        report = self._launcher.alone(self.tool.report(self._file))
        if report.failure:
            raise MeasurementError(f"{self.tool.program} report failed: {report.failure}")
        return launch, self.tool.profile(report.output)

    def _launch(self, tool: Sequence[str], command: Command, cpus: Sequence[int]) -> Launch:
        # Or a tool that failed would leave the last run's counts to be read as this one's.
        self._device.shell(f"rm -f {shlex.quote(self._file)}")
        return self._launcher.under(tool, command, cpus)
