"""Shows a build's progress on standard error: a bar at a terminal, and a line a finished stage."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from mteanalysis.study.pipeline import Reporter


class _Bar:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("checking", total=None)

    def checking(self, done: int, total: int) -> None:
        self._progress.update(self._task, description="checking", completed=done, total=total)

    def started(self, stage: str) -> None:
        self._progress.update(self._task, description=stage)

    def say(self, line: str) -> None:
        self._progress.console.print(line, markup=False, emoji=False, soft_wrap=True)


@contextmanager
def stage_progress() -> Iterator[Reporter]:
    console = Console(stderr=True, highlight=False)
    columns = (
        TextColumn("{task.description:<24}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield _Bar(bar)
