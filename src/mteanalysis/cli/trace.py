"""`mte trace`: recording. cli/trace_reading.py has the commands that read a trace."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mteanalysis.cli import trace_reading
from mteanalysis.cli.target_options import TARGET_HELP

app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Record a program's allocations, and count the tagging they need. It needs no MTE.",
)


@app.command()
def record(
    words: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="It gets no shell.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The trace's file.")],
    target: Annotated[str, typer.Option(help=TARGET_HELP)] = "local",
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", exists=True, help="A file or folder to copy to the target too."),
    ] = None,
) -> None:
    """Run a program, and record its allocations. The exit status is the program's."""
    from mteanalysis.collect.targets import parse_target
    from mteanalysis.collect.tracing.recording import record

    raise typer.Exit(record(words, output, parse_target(target), inputs or ()))


@app.command()
def collect(
    plan: Annotated[str, typer.Argument(help="suite, servers, or a plan's file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the traces.")],
    target: Annotated[str, typer.Option(help=TARGET_HELP)] = "local",
    workloads: Annotated[str | None, typer.Option(metavar="W,W", help="Only these.")] = None,
) -> None:
    """Record a trace of each of a plan's programs or servers."""
    from mteanalysis.collect.plans import find_plan, narrowed, read_plan
    from mteanalysis.collect.targets import parse_target
    from mteanalysis.collect.tracing.remote import record_plan

    chosen = read_plan(find_plan(plan))
    chosen = chosen if workloads is None else narrowed(chosen, workloads)
    record_plan(chosen, parse_target(target), output, lambda line: print(line, file=sys.stderr))


app.command()(trace_reading.stats)
app.command()(trace_reading.replay)
app.command()(trace_reading.summarise)
