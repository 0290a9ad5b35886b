"""What a run folder that SPEC set up holds: inputs, and commands to run and to check."""

import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mteanalysis.collect.spec.configuration import LABEL
from mteanalysis.collect.spec.workspace import Workspace
from mteanalysis.errors import MteError

# These hold the environment of the user who set the folder up, so they stay on this machine.
_COMMAND_FILES = ("speccmds.cmd", "compare.cmd", "inputgen.cmd")
_REDIRECTIONS = ("<", ">", ">>", "2>", "2>>")
_CLOSED_INPUT = "0<&-"


class Line(NamedTuple):
    """A line of `specinvoke -n`, which is for the shell."""

    text: str
    words: tuple[str, ...]
    output: str
    errors: str

    @property
    def program(self) -> str:
        return PurePosixPath(self.words[0]).name

    @property
    def is_specdiff(self) -> bool:
        return any(PurePosixPath(word).name == "specdiff" for word in self.words[:2])


@dataclass(frozen=True)
class RunFolder:
    workspace: Workspace
    path: Path
    commands: tuple[Line, ...]
    checks: tuple[Line, ...]

    def inputs(self) -> list[Path]:
        """Its files and folders, less SPEC's own and the programs."""
        return [
            path
            for path in sorted(self.path.rglob("*"))
            if path.name not in _COMMAND_FILES and not path.name.endswith(f"_base.{LABEL}")
        ]


def parse_lines(printed: str) -> tuple[Line, ...]:
    lines = []
    for text in map(str.strip, printed.splitlines()):
        if text and not text.startswith(("#", "specinvoke exit:")):
            words, files = [], {}
            rest = iter(shlex.split(text))
            for word in rest:
                if word in _REDIRECTIONS:
                    files[word.replace(">>", ">")] = next(rest, "")
                elif word != _CLOSED_INPUT:
                    words.append(word)
            lines.append(Line(text, tuple(words), files.get(">", ""), files.get("2>", "")))
    return tuple(lines)


@cache
def read_run_folder(workspace: Workspace, path: Path) -> RunFolder:
    def lines_of(name: str) -> tuple[Line, ...]:
        done = workspace.shell(f"specinvoke -n -f {name}", path)
        if done.returncode or not (lines := parse_lines(done.stdout)):
            raise MteError(
                f"{path}: specinvoke finds no commands in {name}; update SPEC to its last version, "
                f"and delete {workspace.home}"
            )
        return lines

    return RunFolder(workspace, path, lines_of("speccmds.cmd"), lines_of("compare.cmd"))
