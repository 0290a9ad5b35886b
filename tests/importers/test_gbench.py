import json

import pytest

from mteanalysis.errors import MteError

from support.importing import FIXTURES, corpus, read, read_text

REPETITIONS = FIXTURES / "gbench" / "repetitions.json"
AGGREGATES = FIXTURES / "gbench" / "aggregates_only.json"


def old_report(*times, **fields):
    entries = [
        {"name": name, "iterations": 900, "real_time": time} | fields for name, time in times
    ]
    return json.dumps({"benchmarks": entries})


def test_repetitions_are_iterations_and_aggregates_are_not_samples():
    result = read(REPETITIONS)
    assert result.values(workload="BM_fill/64", metric="time", unit="ns", invocation=1) == [10, 12]
    assert result.values(workload="BM_fill/64", metric="cpu_time", iteration=2) == [11]
    assert set(result.rows["workload"]) == {"BM_fill/64", "BM_running_mean"}


def test_each_row_has_its_own_unit_and_direction():
    rows = read(REPETITIONS).rows.query("workload == 'BM_running_mean'")
    assert list(rows[["metric", "value", "unit", "direction"]].itertuples(False, None)) == [
        ("time", 3.5, "us", "lower"),
        ("cpu_time", 3.25, "us", "lower"),
        ("bytes_per_second", 2e9, "B/s", "higher"),
        ("items_per_second", 5e5, "ops/s", "higher"),
    ]


@pytest.mark.parametrize(
    "warning", ["failed runs: 1", "skipped runs: 1", "no known direction: 1", "scaling", "debug"]
)
def test_warnings(warning):
    assert warning in read(REPETITIONS).warnings


def test_aggregates_alone_give_a_summary_of_iterations():
    result = read(AGGREGATES)
    assert result.rows[["kind", "of", "value", "n", "sd"]].to_numpy().tolist() == [
        ["summary", "iterations", 8, 2, 0.4],
        ["summary", "iterations", 7, 2, 0.35],
    ]
    assert result.warnings == ""


def test_each_document_is_an_invocation(tmp_path):
    result = read_text(tmp_path, f"Running ./bench\n{REPETITIONS.read_text()}" * 2)
    assert result.values(workload="BM_fill/64", metric="time", invocation=2) == [10, 12]


def test_old_versions_mark_aggregates_only_by_name(tmp_path):
    aggregates = [("BM_a_mean", 5), ("BM_a_stddev", 1)]
    result = read_text(tmp_path, old_report(("BM_a", 4), ("BM_a", 6), *aggregates, ("BM_mean", 9)))
    assert result.values(unit="ns") == [4, 6, 9]
    assert read_text(tmp_path, old_report(*aggregates)).values(workload="BM_a", kind="point") == [5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (REPETITIONS.read_text()[:70], "truncated"),
        (REPETITIONS.read_text()[:-10], "truncated"),
        (old_report(("BM_a", 4), time_unit="days"), "unknown time_unit"),
        (AGGREGATES.read_text() + old_report(("BM_scan", 4)), "cannot be joined"),
    ],
    ids=["cut early", "cut late", "unit", "summary and samples"],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(MteError, match=cause):
        read_text(tmp_path, text)


def test_real_files():
    repeated = read(corpus("formats/gbench/repetitions_aggregates_error.json"))
    assert repeated.rows.query("metric == 'time'")["unit"].tolist() == ["ns"] * 3 + ["us"] * 3
    assert "failed runs: 3" in repeated.warnings
    counters = read(corpus("formats/gbench/counters_cpu_scaling.json"))
    assert set(counters.rows["metric"]) == {"time", "cpu_time", "items_per_second"}
    assert "scaling" in counters.warnings
