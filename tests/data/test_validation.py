"""A broken dataset gets one line that names the file, the row and the cause."""

from pathlib import Path

import pytest

from support.synthetic import add_dataset, samples

FOLDER = Path("data/measured/lab")
SUMMARY = {"kind": "summary", "n": "3", "sd": "1", "of": "iterations", "workload": "other"}


@pytest.fixture
def refusal(study, mte):
    add_dataset(study, "lab", samples("off", [1.5, 2.5]), samples("sync", [3.5, 4.5]))

    def run():
        status, out, err = mte("overhead", "suite")
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err

    return run


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"value": "-1"}, "value -1 is negative"),
        ({"value": ""}, "value is empty"),
        ({"value": "0"}, "0 s is not a measurement"),
        ({"value": "inf"}, "infinite"),
        ({"value": "NaN"}, "'NaN' is not a number"),
        ({"value": "4.5 s"}, "'4.5 s' is not a number"),
        ({"value": "4,5"}, "18 fields where the header has 17"),
        ({"invocation": "1"}, "duplicate of row 4"),
        ({"invocation": ""}, "needs its invocation"),
        ({"invocation": "1.5"}, "invocation 1.5 must be a whole number"),
        ({"unit": "mss"}, "unknown unit 'mss'; nearest: ms"),
        ({"unit": "cycles"}, "unit 'cycles' cannot be compared with 's' in row 2"),
        ({"direction": "up"}, "unknown direction 'up'"),
        ({"direction": "higher"}, "direction 'higher' cannot be compared"),
        ({"kind": "samples"}, "unknown kind 'samples'; nearest: sample"),
        ({"kind": "point"}, "kind 'point' cannot be compared with 'sample' in row 4"),
        ({"kind": "ratio"}, "needs the unit 'ratio'"),
        ({"device": ""}, "device is empty"),
        ({"device": "x" * 301}, "longer than 300"),
        ({"workload": "\x1b[31m"}, "control character"),
        ({"workload": '"a\nb"'}, "line break"),
        ({"workload": '"unclosed'}, "quote"),
        ({"workload": "geomean"}, "leave summary rows out"),
        ({"experiment": "../up"}, "experiment '../up' must be"),
        ({"experiment": "suite."}, "experiment 'suite.' must be"),
        ({"params": "{big}"}, "params '{big}' must be name=value"),
        ({"params": "a=1;a=2"}, "must be name=value"),
        (SUMMARY | {"of": ""}, "must say in `of`"),
        (SUMMARY | {"n": ""}, "a summary needs n"),
        (SUMMARY | {"sd": ""}, "needs its sd"),
        (SUMMARY | {"sd": "-1"}, "sd -1 must be"),
        ({"kind": "proportion", "value": "5", "n": "4"}, "must count successes"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_broken_row(refusal, cells, cause):
    path = FOLDER / "measurements.csv"
    *lines, last = path.read_text().splitlines()
    row = dict(zip(lines[0].split(","), last.split(","), strict=True)) | cells
    path.write_text("\n".join([*lines, ",".join(row.values()), ""]))
    message = refusal()
    assert message.startswith(f"error: {path}, row 5: ")
    assert cause in message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace(b",unit,", b",units,"), ", row 1: missing column 'unit'"),
        (lambda text: text.replace(b",of", b",of,n"), ", row 1: column 'n' appears twice"),
        (lambda text: text.split(b"\n", 1)[1], ", row 1: no header"),
        (lambda text: text.split(b"\n")[0], "no rows follow the header"),
        (lambda text: text[:-12], ", row 5: 13 fields"),
        (lambda text: text.replace(b"sample", b"point"), ", row 3: duplicate of row 2"),
        (lambda text: b"", ", row 1: no header"),
        (lambda text: b"PK\3\4\0\0", ": not a text file"),
        (lambda text: text + b"\x81", ": not in a known text encoding"),
    ],
)
def test_a_broken_table(refusal, change, cause):
    path = FOLDER / "measurements.csv"
    path.write_bytes(change(path.read_bytes()))
    message = refusal()
    assert message.startswith(f"error: {path}")
    assert cause in message


SOUND = "format: 1\nevidence: measured\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format: 2\nnew_field: 1\n", "format version 2 is newer than this mteanalysis reads"),
        ("evidence: measured\n", "add `format: 1`"),
        ("format: 1\n", "`evidence` is missing"),
        ("format: 1\nevidence: guessed\n", "not 'guessed'"),
        ("format: 1\nevidense: measured\n", "unknown field `evidense`; nearest: evidence"),
        (SOUND + "title: a: b\n", "line 3: not valid YAML"),
        (SOUND + "evidence: emulated\n", "line 3: not valid YAML: 'evidence' is given twice"),
        (SOUND + "title: \x07\n", "not valid YAML"),
        (SOUND + "? [a]\n: b\n", "not valid YAML"),
        (SOUND + "caveats: one\n", "`caveats`: should be a valid list"),
        (SOUND + "baselines: {sync: SYNC}\n", "'sync' is its own baseline"),
        (SOUND + "baselines: {sync: a, SYNC: b}\n", "given twice"),
        (SOUND + "files: " + "[" * 60 + "]" * 60, "nested deeper"),
        (SOUND + ALIASES, "more than 500,000 values"),
        ("", "expected lines of `name: value`"),
    ],
    ids=lambda each: each[-25:],
)
def test_a_broken_manifest(refusal, text, cause):
    (FOLDER / "dataset.yaml").write_text(text)
    message = refusal()
    assert message.startswith(f"error: {FOLDER / 'dataset.yaml'}")
    assert cause in message


@pytest.mark.parametrize("name", ["dataset.yaml", "measurements.csv"])
def test_a_missing_file(refusal, name):
    (FOLDER / name).unlink()
    assert refusal().startswith(f"error: {FOLDER / name}: cannot be read: No such file")


def test_a_broken_setting(refusal):
    Path("params.yaml").write_text("format: 1\nconfidence: 95\n")
    assert refusal().startswith("error: params.yaml: `confidence`: should be less than 1")
