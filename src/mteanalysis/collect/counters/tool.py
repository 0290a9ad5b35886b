"""What perf and simpleperf must each say for themselves: their command lines and their output."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from mteanalysis.collect.counters.events import Event
from mteanalysis.importers.perf_runs import Count

# Not a round number, so that samples do not keep step with a timer.
SAMPLES_A_SECOND = 999


class Spent(NamedTuple):
    """CPU time in one function. Code without symbols has no `function`."""

    file: str
    function: str
    seconds: float


class Tool(ABC):
    program: str
    how_to_install: str
    how_to_permit: str
    how_to_permit_kernel: str

    @abstractmethod
    def label(self, event: Event) -> str:
        """The event's name in the output."""

    @abstractmethod
    def stat(self, group: Sequence[Event], pmu: str, file: str) -> list[str]:
        """The words before a command that count `group`, all at once, into `file`."""

    @abstractmethod
    def counts(self, text: str, errors: str) -> list[Count]:
        """From that file and standard error. Raises MteError if the file is damaged."""

    @abstractmethod
    def record(self, clock: Event, file: str) -> list[str]:
        """The words before a command that sample it into `file`."""

    @abstractmethod
    def report(self, file: str) -> list[str]:
        """The command that prints what `profile` reads."""

    @abstractmethod
    def profile(self, text: str) -> list[Spent]: ...
