import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mteanalysis.analysis.ratios import all_ratios, ratios
from mteanalysis.data.settings import Settings

from support.synthetic import dataset, figure, samples, suite

OFF, SYNC = [10.0, 10.4, 9.9, 10.1], [13.0, 14.1, 13.3]
BAND = ["ratio", "low", "high"]
RATE = {"metric": "throughput", "unit": "ops/s", "direction": "higher"}


def found(*parts, estimator="geomean", **manifest):
    return ratios(dataset(*parts, **manifest), Settings(), estimator=estimator)


def only(*parts, **options):
    table = found(*parts, **options).table
    assert len(table) == 1
    return table.iloc[0]


def welch(top, bottom):
    interval = stats.ttest_ind(np.log(top), np.log(bottom), equal_var=False).confidence_interval()
    return pytest.approx([stats.gmean(top) / stats.gmean(bottom), *np.exp(interval)])


def test_samples_give_welchs_interval_on_logs():
    row = only(samples("off", OFF), samples("sync", SYNC))
    assert row[BAND].tolist() == welch(SYNC, OFF)
    described = row[["kind", "interval", "n", "n_baseline", "baseline", "evidence"]].tolist()
    assert described == ["sample", "confidence", 3, 4, "off", "measured"]


def test_a_lower_rate_is_a_slowdown():
    row = only(samples("off", SYNC, **RATE), samples("sync", OFF, **RATE))
    assert row[BAND].tolist() == welch(SYNC, OFF)


def test_units_may_differ_between_arms_and_within_one():
    mixed = samples("sync", [13e3, 14.1e6, 13.3e9], unit=["ms", "us", "ns"])
    assert only(samples("off", OFF), mixed)[BAND].tolist() == welch(SYNC, OFF)


def test_the_invocation_is_the_replicate():
    # Each invocation's iterations have the geometric mean in SYNC, however many they are.
    values = [13 / 2, 13 * 2, 14.1, 13.3 / 3, 13.3, 13.3 * 3]
    sync = samples("sync", values, invocation=[1, 1, 2, 3, 3, 3], iteration=[1, 2, 1, 1, 2, 3])
    row = only(samples("off", OFF), sync)
    assert row[BAND].tolist() == welch(SYNC, OFF)
    assert row["n"] == 3


def test_summaries_use_the_delta_method():
    row = only(
        figure("off", "summary", 100, n=5, sd=2, of="invocations"),
        figure("sync", "summary", 150e3, n=8, sd=6e3, of="invocations", unit="ms"),
    )
    test = stats.ttest_ind_from_stats(np.log(150), 0.04, 8, np.log(100), 0.02, 5, equal_var=False)
    variances = np.array([0.04**2 / 8, 0.02**2 / 5])
    df = variances.sum() ** 2 / (variances**2 / [7, 4]).sum()
    interval = stats.t.interval(0.95, df, np.log(1.5), np.sqrt(variances.sum()))
    assert row[BAND].tolist() == pytest.approx([1.5, *np.exp(interval)])
    assert row["p"] == pytest.approx(test.pvalue, rel=1e-6)
    assert row[["kind", "n", "n_baseline"]].tolist() == ["summary", 8, 5]


def test_a_summary_for_each_invocation_is_a_replicate():
    sync = samples("sync", SYNC, kind="summary", n=1000, sd=0.001, of="iterations")
    assert only(samples("off", OFF), sync)[BAND].tolist() == welch(SYNC, OFF)


@pytest.mark.parametrize("estimator", ["geomean", "pairwise-median"])
@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("point", [figure("off", "point", 4), figure("sync", "point", 6)]),
        ("point", [samples("off", [2, 8]), figure("sync", "point", 6)]),
        ("point", [figure("off", "point", 4), samples("sync", [4, 9])]),
        ("ratio", [figure("sync", "ratio", 1.5)]),
        ("ratio", [figure("sync", "ratio", 1.5, direction="higher")]),
        ("ratio", [samples("off", OFF), figure("sync", "ratio", 1.5)]),
        ("sample", [samples("off", [4]), samples("sync", [6])]),
        ("sample", [samples("off", [4] * 5), samples("sync", [6] * 5)]),
    ],
)
def test_without_a_known_spread_there_is_a_ratio_and_no_interval(kind, parts, estimator):
    row = only(*parts, estimator=estimator)
    assert row["ratio"] == pytest.approx(1.5)
    assert row[["kind", "verdict"]].tolist() == [kind, "inconclusive"]
    assert row["interval"] != "confidence"
    assert np.isnan(row["p"])


def test_one_constant_arm_leaves_the_others_interval():
    row = only(samples("off", [10] * 4), samples("sync", SYNC))
    expected = stats.ttest_1samp(np.log(SYNC) - np.log(10), 0).confidence_interval()
    assert row[["low", "high"]].tolist() == pytest.approx(np.exp(expected))


@pytest.mark.parametrize(("top", "bottom", "columns"), [("sync", "off", {}), ("off", "sync", RATE)])
def test_the_pairwise_median_comes_with_its_range(top, bottom, columns):
    parts = samples(top, [2, 3, 8], **columns), samples(bottom, [1, 2], **columns)
    row = only(*parts, estimator="pairwise-median")
    assert row[BAND].tolist() == pytest.approx([2.5, 1, 8])  # Of 1, 1.5, 2, 3, 4 and 8.
    assert row["interval"] == "range"


def test_proportions_give_no_ratio():
    result = found(figure("off", "proportion", 1, n=9), figure("sync", "proportion", 8, n=9))
    assert result.table.empty
    assert result.left_out.empty


def test_emulated_times_give_no_ratio():
    assert found(suite({"w": {"sync": 2}}), evidence="emulated").table.empty


@pytest.mark.parametrize(
    "other",
    [{name: "other"} for name in ("experiment", "device", "core", "condition", "metric")]
    + [{"params": "size=2"}],
    ids=lambda other: next(iter(other)),
)
def test_a_variant_never_meets_the_baseline_of_another_cell(other):
    result = found(samples("off", OFF), samples("sync", SYNC), samples("sync", [99, 98], **other))
    assert result.table[BAND].to_numpy().ravel().tolist() == welch(SYNC, OFF)
    assert result.left_out[[*other, "reason"]].to_numpy().tolist() == [
        [*other.values(), "no baseline"]
    ]


def test_datasets_are_not_pooled():
    datasets = [
        dataset(samples("off", [1]), samples("sync", [2]), name="a"),
        dataset(samples("off", [10]), samples("sync", [30]), name="b"),
        dataset(samples("sync", [7]), name="c"),
    ]
    result = all_ratios(datasets, Settings())
    assert result.table.set_index("dataset")["ratio"].to_dict() == pytest.approx({"a": 2, "b": 3})
    assert result.left_out["dataset"].tolist() == ["c"]


def test_a_count_of_zero_is_left_out_with_its_reason():
    counts = {"metric": "faults", "unit": "count"}
    result = found(samples("off", [0, 1], **counts), samples("sync", [5, 6], **counts))
    assert result.table.empty
    assert result.left_out["reason"].tolist() == ["a value of zero"]


@pytest.mark.parametrize(
    ("values", "baselines", "expected"),
    [
        ({"memcpy": 2, "stg": 3}, {"stg": "memcpy"}, {"stg": 1.5}),
        ({"memcpy": 2, "stg": 3}, {"STG": "Memcpy"}, {"stg": 1.5}),
        ({"off": 2, "stg": 3, "sync": 4}, {"stg": None}, {"sync": 2}),
        ({"off": 2, "stg": 3, "sync": 4}, {"stg": "None"}, {"sync": 2}),
        ({"off": 2, "sync": 4, "dmb": 5}, {"dmb": "sync"}, {"sync": 2, "dmb": 1.25}),
        ({"off": 2, "sync": 4, "dmb": 5}, {"dmb": "sync", "sync": None}, {"dmb": 1.25}),
    ],
)
def test_the_manifest_chooses_baselines(values, baselines, expected):
    result = found(*(samples(name, [value]) for name, value in values.items()), baselines=baselines)
    assert result.table.set_index("variant")["ratio"].to_dict() == pytest.approx(expected)
    assert result.left_out.empty


@pytest.mark.parametrize(
    ("metrics", "primary"), [(["cycles", "time"], "time"), (["latency", "throttled"], "latency")]
)
def test_the_primary_metric_is_marked(metrics, primary):
    parts = [suite({"w": {"sync": 2}}, metric=metric) for metric in metrics]
    table = all_ratios([dataset(*parts)], Settings()).table
    assert table.loc[table["primary"], "metric"].tolist() == [primary]


@settings(max_examples=5)
@given(st.integers(0, 1000), st.floats(1e-6, 1e6))
def test_row_order_and_scale_change_nothing(seed, scale):
    rows = suite({"w10": {"sync": 2, "async": 1.1}, "w9": {"sync": 1}}, seed=seed)
    changed = rows.sample(frac=1, random_state=seed).assign(value=rows["value"] * scale)
    pd.testing.assert_frame_equal(found(rows).table, found(changed).table)
