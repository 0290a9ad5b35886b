"""DVC needs a git repository and a little configuration. This gives a study both."""

import subprocess
from pathlib import Path

from mteanalysis.errors import MteError

DVC_FILES = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": ".DS_Store\n.ipynb_checkpoints/\n",
}


def ensure_repository(study: Path) -> bool:
    """Uses the repository around the study, unless that ignores it. True if it made one."""
    for name, content in DVC_FILES.items():
        if not (study / name).exists():
            (study / name).parent.mkdir(exist_ok=True)
            (study / name).write_text(content, encoding="utf-8")
    # Status 1 is "in a repository, and not ignored".
    if git(study, "check-ignore", "--quiet", "dvc.yaml").returncode == 1:
        return False
    made = git(study, "init", "--quiet")
    if made.returncode:
        raise MteError(f"{study}: git init failed: {made.stderr.strip()}")
    return True


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    except FileNotFoundError:
        raise MteError("a study needs git, which is not on the PATH; install it") from None
