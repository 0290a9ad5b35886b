import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from mteanalysis.analysis.ratios import ratios
from mteanalysis.data.settings import Settings

from support.synthetic import dataset, figure, samples, suite

STEADY = np.array([10.0, 10.02, 9.98, 10.01, 9.99])
OFF = samples("off", STEADY)
IN_ONE_PROCESS = {"invocation": 1, "iteration": range(5)}


def judged(*parts, settings=None, **manifest):
    return ratios(dataset(*parts, **manifest), settings or Settings()).table


@pytest.mark.parametrize(
    ("values", "margin", "verdict"),
    [
        (STEADY * 1.1, 0.02, "slower"),
        (STEADY * 0.9, 0.02, "faster"),
        (STEADY, 0.02, "no overhead"),
        (STEADY * 1.01, 0.02, "no overhead"),
        (STEADY * 1.01, 0.005, "slower"),
        (STEADY, 0.001, "inconclusive"),
        ([8, 12, 9, 11, 10], 0.02, "inconclusive"),
    ],
)
def test_verdicts(values, margin, verdict):
    table = judged(OFF, samples("sync", values), settings=Settings(margin=margin))
    assert table["verdict"].tolist() == [verdict]


def test_holms_family_is_the_workloads_of_one_core_and_variant():
    slowdowns = {f"w{i}": {"sync": 1 + i / 60, "async": 1.02} for i in range(6)}
    rows = suite(slowdowns, noise=0.03)
    table = judged(rows, suite(slowdowns, noise=0.03, core="little"))
    logs = np.log(rows.pivot(index="workload", columns=["variant", "invocation"], values="value"))
    raw = stats.ttest_ind(logs["sync"], logs["off"], axis=1, equal_var=False).pvalue
    family = table.query("core == 'big' and variant == 'sync' and workload != 'geomean'")
    assert family["p"].tolist() == pytest.approx(multipletests(raw, method="holm")[1])


def test_a_difference_that_stands_alone_falls_in_a_family():
    cell = [samples("off", [9, 10, 11, 10, 10]), samples("sync", [10.3, 11.3, 12.3, 11.3, 11.3])]
    others = suite({f"x{i}": {"sync": 1} for i in range(9)}, noise=0.1)
    assert judged(*cell)["verdict"][0] == "slower"
    assert judged(*cell, others).set_index("workload").at["w", "verdict"] == "inconclusive"


def test_one_process_gives_an_interval_and_no_verdict():
    row = judged(OFF, samples("sync", STEADY * 2, **IN_ONE_PROCESS)).iloc[0]
    assert 1.9 < row["low"] < 2 < row["high"] < 2.1
    assert row["verdict"] == "inconclusive"


def throttled(variant, marks, **columns):
    return samples(variant, marks, metric="throttled", unit="count", **columns)


SYNC = samples("sync", STEADY * 2)
WARNINGS = [
    ("", [OFF, SYNC]),
    ("one run", [OFF, samples("sync", [20])]),
    ("few runs", [samples("off", STEADY[:4]), SYNC]),
    ("one process only", [OFF, samples("sync", STEADY, **IN_ONE_PROCESS)]),
    ("one process only", [OFF, figure("sync", "summary", 20, n=9, sd=1, of="iterations")]),
    ("no variation", [samples("off", [1] * 5), samples("sync", [2] * 5)]),
    ("drift", [OFF, samples("sync", np.linspace(20, 22, 8))]),
    ("drift", [samples("off", np.linspace(11, 10, 8)), SYNC]),
    ("", [OFF, samples("sync", np.linspace(20, 20.1, 8))]),
    ("throttled", [OFF, SYNC, throttled("off", [0, 0, 1, 0, 0])]),
    ("throttled", [OFF, SYNC, figure("sync", "proportion", 2, n=5, metric="throttled")]),
    ("", [OFF, SYNC, throttled("sync", [0] * 5)]),
    ("", [OFF, SYNC, throttled("sync", [1] * 5, workload="other")]),
    ("one run; few runs", [samples("off", [9, 10]), samples("sync", [20])]),
]


@pytest.mark.parametrize(("expected", "parts"), WARNINGS, ids=[text for text, _ in WARNINGS])
def test_warnings(expected, parts):
    assert judged(*parts)["warnings"].tolist() == [expected]


@pytest.mark.parametrize(("interleaved", "expected"), [(False, "not interleaved"), (True, "")])
def test_the_manifest_says_whether_variants_took_turns(interleaved, expected):
    assert judged(OFF, SYNC, interleaved=interleaved)["warnings"].tolist() == [expected]
