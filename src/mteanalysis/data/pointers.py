"""The small files by which DVC stands in for a dataset in git."""

from pathlib import Path

import yaml

TRACKED, ABSENT, CHANGED = "present", "absent", "changed"


def pointer_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.dvc")


def tracked_states(study: Path) -> dict[Path, str]:
    """Each dataset that DVC tracks, and whether its folder is the version that git records.

    Sizes decide, since hashing would slow every command, and an import always adds bytes.
    """
    states = {}
    for pointer in sorted((study / "data" / "measured").glob("[!.]*.dvc")):
        folder = pointer.with_suffix("")
        sizes = [path.stat().st_size for path in folder.rglob("[!.]*") if path.is_file()]
        states[folder] = (
            ABSENT if not sizes else TRACKED if sum(sizes) == _size(pointer) else CHANGED
        )
    return states


def _size(pointer: Path) -> int | None:
    try:
        return int(yaml.safe_load(pointer.read_bytes())["outs"][0]["size"])
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return None


def advice(folder: Path, state: str) -> str:
    if state == ABSENT:
        return (
            f"{folder}: is tracked by DVC, and not here; fetch it with `dvc pull`, or forget it "
            f"by deleting {pointer_of(folder)}"
        )
    return (
        f"{folder}: is not the version that {pointer_of(folder).name} records; `dvc checkout` "
        "restores that one, and `dvc commit` records this one"
    )
