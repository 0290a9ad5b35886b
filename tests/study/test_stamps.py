import sys

import pytest

from mteanalysis.study.stamps import closure, write_stamps

from support.tools import run


@pytest.mark.parametrize("module", ["study.analysis", "study.render", "chapters.attribution"])
def test_a_stamp_covers_what_python_really_imports(module, checkout):
    program = f"import sys, mteanalysis.{module}; print(*sys.modules)"
    loaded = run(sys.executable, "-c", program, cwd=checkout).stdout.split()
    files = {
        name
        for name in loaded
        if name.startswith("mteanalysis.")
        and not (checkout / "src" / name.replace(".", "/")).is_dir()
    }
    assert closure([f"mteanalysis.{module}"]) == files


def test_a_notebook_that_uses_the_python_interface_depends_on_the_analysis(tmp_path):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks" / "mine.md").write_text(
        "```{code-cell}\nimport mteanalysis as mte\n```\n"
    )
    write_stamps(tmp_path)
    assert "mteanalysis.stats.welch " in (tmp_path / "build/stamps/chapter-mine.txt").read_text()
