import os
import subprocess
import sys
import tomllib

import pytest

from mteanalysis import api
from mteanalysis.errors import BuildError

from support.synthetic import add_dataset, suite

MTE = [sys.executable, "-m", "mteanalysis"]


@pytest.mark.parametrize("arguments", [[], ["--help"]])
def test_help_lists_the_commands(mte, arguments):
    status, out, err = mte(*arguments)
    assert (status, err) == (0, "")
    assert all(f"\n  {command} " in out for command in ("init", "build", "overhead", "audit"))


def test_help_loads_no_slow_library():
    command = [sys.executable, "-X", "importtime", *MTE[1:], "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert loaded & {"typer", "pandas", "numpy", "pydantic", "rich"} == {"typer"}


def test_version(mte, checkout):
    version = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["version"]
    assert mte("--version") == (0, f"mteanalysis {version}\n", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["overhed"], "Did you mean 'overhead'?\n"),
        (["overhead"], "Missing argument"),
        (["overhead", "suite", "--fast"], "--fast"),
        (["overhead", "suite", "--format", "xml"], "'table', 'csv', 'json'"),
    ],
)
def test_a_mistyped_command_is_one_line(mte, arguments, cause):
    status, out, err = mte(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (BuildError("a stage\nfailed"), 1, "error: a stage failed\n"),
        (PermissionError(13, "Permission denied", "data"), 2, "error: data: Permission denied\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_failures_have_their_exit_status(mte, monkeypatch, error, status, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(api, "overhead", fail)
    assert mte("overhead", "suite") == (status, "", message)


@pytest.mark.parametrize("workloads", [1, 500], ids=["within the buffer", "beyond it"])
def test_a_closed_pipe_ends_it_quietly(study, workloads):
    add_dataset(study, "lab", suite({f"w{i}": {"sync": 2} for i in range(workloads)}))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = subprocess.run([*MTE, "overhead", "suite"], stdout=pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_name_that_the_locale_cannot_print_is_escaped(study):
    add_dataset(study, "lab", suite({"café": {"sync": 2}}))
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run([*MTE, "overhead", "suite"], capture_output=True, env=environment)
    assert (result.returncode, result.stderr) == (0, b"")
    assert rb"caf\xe9" in result.stdout
