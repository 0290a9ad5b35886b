import pytest

from support.tools import require_tool, run, snapshot_repository


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A fresh clone after `make book`."""
    require_tool("make", "sudo apt-get install make")
    folder = tmp_path_factory.mktemp("fresh")
    (folder / "origin").mkdir()
    run("git", "clone", "--quiet", snapshot_repository(folder / "origin"), "a clone", cwd=folder)
    run("make", "book", cwd=folder / "a clone", VIRTUAL_ENV=None)
    return folder / "a clone"
