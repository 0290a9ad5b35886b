from typing import Annotated

import typer


def build(
    force: Annotated[bool, typer.Option("--force", help="Rerun every stage.")] = False,
) -> None:
    """Build the study's book, rerunning only what has changed."""
    from mteanalysis.cli.progress import stage_progress
    from mteanalysis.data.location import require_study
    from mteanalysis.study.pipeline import build_book

    study = require_study()
    with stage_progress() as report:
        page = build_book(study, force, report)
    print(page)
