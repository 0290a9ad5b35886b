"""System tools that some tests need, and running commands as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
MTE = Path(sys.executable).with_name("mte")


def require_tool(name: str, install: str) -> str:
    """The tool's path. Without it the test is skipped, or fails under MTE_TEST_STRICT."""
    path = shutil.which(name)
    if path is None:
        stop = pytest.fail if os.environ.get("MTE_TEST_STRICT") else pytest.skip
        stop(f"needs {name}; install it with: {install}")
    return path


def run(*command, cwd, check=True, **variables) -> subprocess.CompletedProcess:
    """Runs a command with these changes to the environment; None removes a variable."""
    outer = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS", "PYTEST"))}
    environment = {k: str(v) for k, v in (outer | variables).items() if v is not None}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def snapshot_repository(folder: Path) -> Path:
    """A git repository whose one commit is the checkout as it stands, uncommitted work too."""
    listed = run("git", "ls-files", "-zco", "--exclude-standard", cwd=CHECKOUT).stdout
    for name in filter(None, listed.split("\0")):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    commit(folder)
    return folder


def commit(folder: Path) -> None:
    run("git", "add", "--all", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "-c", "commit.gpgsign=false", "commit", "-qm", "Snapshot", cwd=folder)
