import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make a study: the book's chapters, the published data and the pipeline."""
    from mteanalysis.study.init import make_study

    make_study(folder)
    print(f"Made a study. Next: cd {shlex.quote(str(folder))} && mte build", file=sys.stderr)
