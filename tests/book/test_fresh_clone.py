import hashlib

import pytest

from support.tools import run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("clone")]


def hashes(clone):
    outputs = ("book/_build/html", "build/tables", "build/chapters")
    files = [path for folder in outputs for path in (clone / folder).rglob("*") if path.is_file()]
    return {
        str(path.relative_to(clone)): hashlib.sha256(path.read_bytes()).digest() for path in files
    }


def test_make_book_leaves_git_status_empty(clone):
    assert (clone / "book/_build/html/index.html").is_file()
    status = run("git", "status", "--porcelain", cwd=clone).stdout
    assert status == "", "run `make book`, and commit dvc.lock"


def test_a_forced_rebuild_gives_the_same_bytes(clone):
    before = hashes(clone)
    forced = run(
        clone / ".venv/bin/mte", "build", "--force", cwd=clone, TZ="Asia/Tokyo", LC_ALL="C"
    )
    assert "chapter-spec:" in forced.stderr
    assert hashes(clone) == before


def test_the_book_names_no_path_of_this_machine(clone):
    pages = [p for p in (clone / "book/_build/html").rglob("*") if p.is_file()]
    assert [p.name for p in pages if str(clone.parent).encode() in p.read_bytes()] == []
