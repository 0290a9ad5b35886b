"""What one memtier_benchmark process reported, whether as text or as JSON."""

import re
from dataclasses import dataclass, field

TOTALS = "totals"
ONLY_RUN = "all stats"
# A table's title, in lower case.
TITLE = re.compile(
    r"all stats|(?:best|worst) run results|(?P<run>run #[0-9]++ results)"
    r"|aggregated average results \((?P<averaged>[0-9]++) runs\)"
)


@dataclass
class Command:
    name: str
    throughput: float
    # By metric, in milliseconds.
    latencies: dict[str, float]
    line: int = 0


@dataclass
class Table:
    title: str
    commands: list[Command] = field(default_factory=list)
    interrupted: bool = False
    connection_errors: int = 0

    @property
    def totals(self) -> Command | None:
        return next((each for each in self.commands if each.name.lower() == TOTALS), None)


@dataclass
class Report:
    line: int = 0
    # By memtier's own names.
    settings: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    aborted: bool = False
    # Only standard error shows these.
    error_responses: int = 0
    responses_by_run: dict[str, int] = field(default_factory=dict)
