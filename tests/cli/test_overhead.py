import csv
import io
import json

import pytest

from support.synthetic import add_dataset, figure, samples, suite

TWO = {"a": {"sync": 2, "async": 1.01}, "b": {"sync": 8, "async": 1}}
PROMISED = "dataset,device,core,condition,variant,workload,metric,kind,ratio,low,high,evidence"


@pytest.fixture
def rows(mte):
    def run(*options):
        result = mte("overhead", "suite", "--format", "json", *options)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return run


def test_the_table_for_a_person(study, mte):
    add_dataset(study, "lab", samples("off", [1, 2]), samples("sync", [2, 8]))
    assert mte("overhead", "suite", "--estimator", "pairwise-median") == (
        0,
        "dataset: lab  device: board  core: big  variant: sync  metric: time  kind: sample  "
        "evidence: measured\n"
        "  workload  ratio  smallest  largest  n  verdict       warnings\n"
        "  w         3.000     1.000    8.000  2  inconclusive  few runs\n",
        "",
    )


def test_csv_and_json_hold_the_same_rows(study, mte, rows):
    add_dataset(study, "lab", suite(TWO))
    from_csv = list(csv.DictReader(io.StringIO(mte("overhead", "suite", "--format", "csv").out)))
    from_json = rows()
    assert set(PROMISED.split(",")) <= set(from_csv[0]) == set(from_json[0])
    assert [row["workload"] for row in from_csv] == ["a", "b", "geomean"] * 2
    assert [row["ratio"] for row in from_json[3:]] == pytest.approx([2, 8, 4], rel=0.01)
    for column in ("ratio", "low", "high", "n"):
        expected = [row[column] for row in from_json]
        assert [float(row[column]) for row in from_csv] == pytest.approx(expected, rel=1e-10)


def test_odd_names_and_missing_numbers(study, mte, rows):
    names = {"workload": "=1+1", "device": "<b>[red]", "core": "NA"}
    add_dataset(study, "lab", figure("sync", "ratio", 1.5, **names))
    (row,) = rows()
    assert row.items() >= (names | {"ratio": 1.5, "low": None, "n": None}).items()
    assert ",<b>[red],NA,,sync,off,'=1+1,,time,ratio,1.5,,," in (
        mte("overhead", "suite", "--format", "csv").out
    )
    assert "device: <b>[red]  core: NA" in mte("overhead", "suite").out


def test_a_filter_changes_no_row(study, rows):
    others = [{"device": "x"}, {"core": "x"}, {"condition": "x"}, {}]
    add_dataset(study, "lab", *(suite(TWO, noise=0.02, **labels) for labels in others))
    add_dataset(study, "other", suite(TWO, seed=1))
    everything = rows()
    filters = {"dataset": "other", "device": "x", "core": "x", "condition": "", "variant": "async"}
    for column, label in filters.items():
        expected = [row for row in everything if row[column] == label]
        assert 0 < len(expected) < len(everything)
        assert rows(f"--{column}", label) == expected


def test_the_primary_metric_is_the_default(study, rows):
    marks = samples("sync", [1], metric="throttled", unit="count")
    memory = suite({"w": {"sync": 3}}, metric="peak_memory", unit="MiB")
    add_dataset(study, "lab", suite({"w": {"sync": 2}}), memory, marks)
    for options, expected in (([], 2), (["--metric", "peak_memory"], 3)):
        (row,) = rows(*options)
        assert (row["ratio"], row["warnings"]) == (pytest.approx(expected, rel=0.01), "throttled")


def test_a_throttling_mark_does_not_hide_the_only_metric(study, rows):
    marks = samples("sync", [0], metric="throttled", unit="count")
    add_dataset(study, "lab", suite({"w": {"sync": 2}}, metric="latency"), marks)
    assert [row["metric"] for row in rows()] == ["latency"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["suit"], "no experiment 'suit'; nearest: suite"),
        (["spec2006"], "no dataset holds 'spec2006'"),
        (["suite", "--dataset", "lob"], "no dataset 'lob'; nearest: lab"),
        (["suite", "--core", "perf"], "no core 'perf' for experiment 'suite'; choose from: big"),
        (["suite", "--variant", "SYNC"], "nearest: sync"),
        (["suite", "--variant", "off"], "variant 'off' has no ratio"),
        (["suite", "--metric", "joules"], "no metric 'joules'"),
        (["counts"], "name one with --metric: hits, misses"),
    ],
)
def test_a_question_without_an_answer_is_one_line(study, mte, arguments, cause):
    counts = [suite(TWO, experiment="counts", metric=name) for name in ("hits", "misses")]
    add_dataset(study, "lab", suite(TWO), *counts)
    status, out, err = mte("overhead", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_missing_baseline_is_an_error_that_names_the_cell(study, mte, rows):
    add_dataset(study, "lab", suite(TWO), samples("sync", [1, 2], condition="O3"))
    status, out, err = mte("overhead", "suite")
    assert (status, out, err.count("\n")) == (2, "", 1)
    cell = "dataset lab, device board, core big, condition O3, variant sync, workload w"
    assert f"{cell} has no baseline 'off'" in err
    assert len(rows("--variant", "async")) == 3


def test_gaps_in_a_suite_are_warnings_on_standard_error(study, mte):
    add_dataset(
        study, "lab", suite(TWO), *(samples("sync", [1], workload=f"g{i}") for i in range(12))
    )
    status, out, err = mte("overhead", "suite", "--format", "json")
    assert (status, len(json.loads(out))) == (0, 6)
    assert err.splitlines()[0].endswith("workload g0: no baseline")
    assert err.splitlines()[10:] == ["warning: no ratio for 2 more cells"]


def test_emulated_times_are_refused_alone_and_left_out_beside_hardware(study, mte):
    add_dataset(study, "qemu", suite(TWO), evidence="emulated")
    alone = mte("overhead", "suite")
    add_dataset(study, "lab", suite(TWO))
    beside = mte("overhead", "suite")
    assert (alone.status, beside.status) == (2, 0)
    assert all("no ratio from qemu" in result.err for result in (alone, beside))
    assert "qemu" not in beside.out


def test_the_studys_settings_apply_from_a_folder_inside_it(study, rows, monkeypatch):
    add_dataset(study, "lab", suite({"w": {"sync": 1.05}}))
    assert rows()[0]["verdict"] == "slower"
    (study / "params.yaml").write_text("format: 1\nmargin: 0.1\n")
    monkeypatch.chdir(study / "book")
    assert rows()[0]["verdict"] == "no overhead"


def test_outside_a_study_it_reads_the_published_data(tmp_path, monkeypatch, mte):
    monkeypatch.chdir(tmp_path)
    options = ["--dataset", "noh-spec2006-pixel8", "--core", "perf", "--variant", "sync"]
    status, out, err = mte("overhead", "spec2006", *options)
    assert status == 0
    assert ["456.hmmer", "6.636"] in [line.split()[:2] for line in out.splitlines()]
    assert "published data" in err


def test_a_table_that_lost_its_experiment_column_is_not_passed_over(mte, study):
    rows = suite({"w": {"sync": 2}})
    add_dataset(study, "whole", rows)
    table = add_dataset(study, "broken", rows) / "measurements.csv"
    table.write_text("".join(line.partition(",")[2] for line in table.read_text().splitlines(True)))
    assert "missing column 'experiment'" in mte("overhead", "suite").err
