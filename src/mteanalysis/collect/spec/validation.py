"""Judges a run's outputs with the commands of SPEC's own compare.cmd, on this machine."""

import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from mteanalysis.collect.spec.run_folder import RunFolder
from mteanalysis.errors import MeasurementError

# specdiff prints this after any differences, so it must be all that it prints.
_NO_DIFFERENCE = "specdiff run completed"
_MOST_QUOTED = 120


def checked_names(folder: RunFolder) -> list[str]:
    """The words of the checks that may name an output."""
    words = {word for check in folder.checks for word in check.words[1:]}
    return sorted(
        word
        for word in words
        if not word.startswith(("/", "-")) and ".." not in PurePosixPath(word).parts
    )


def validate(folder: RunFolder, outputs: Mapping[str, bytes], whole: bool) -> None:
    """Raises MeasurementError unless they pass. Part of a benchmark makes only some outputs."""
    checks = [c for c in folder.checks if whole or (c.is_specdiff and c.words[-1] in outputs)]
    if not any(check.is_specdiff for check in checks):
        raise MeasurementError("it wrote nothing that SPEC checks, so it cannot be validated")
    with tempfile.TemporaryDirectory(prefix="mte-spec-") as scratch:
        # The checks call a benchmark's validator by way of the folder's own name.
        here = Path(scratch, folder.path.name)
        here.mkdir()
        for name, content in outputs.items():
            (here / name).parent.mkdir(parents=True, exist_ok=True)
            (here / name).write_bytes(content)
        for program in {check.program for check in checks}:
            if (folder.path / program).is_file():
                (here / program).symlink_to(folder.path / program)
        for check in checks:
            subject = check.words[-1] if check.is_specdiff else check.program
            if check.is_specdiff and not (here / subject).exists():
                raise MeasurementError(f"SPEC's validation failed: it did not write {subject}")
            done = folder.workspace.shell(check.text, here)
            report = _text(here / check.output) + done.stdout
            if done.returncode or (check.is_specdiff and report.strip() != _NO_DIFFERENCE):
                said = report.replace(_NO_DIFFERENCE, "") + _text(here / check.errors) + done.stderr
                said = " ".join(said.split())
                raise MeasurementError(
                    f"SPEC's validation failed for {subject}: "
                    + (said[:_MOST_QUOTED] or f"exit status {done.returncode}")
                )


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""
