import pytest

import mteanalysis

from support.synthetic import add_dataset, bare_study, samples, suite


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    study = bare_study(tmp_path_factory.mktemp("study"))
    add_dataset(study, "lab", suite({"w": {"async": 1.1, "sync": 2.2, "hakc": 1.32}}, noise=1e-4))
    add_dataset(study, "qemu", samples("off", [3], experiment="other"), evidence="emulated")
    return study


def test_measurements_carry_their_dataset_and_evidence(lab):
    assert mteanalysis.measurements(study=lab).groupby("dataset").size().to_dict() == {
        "lab": 20,
        "qemu": 1,
    }
    for narrowed in ({"experiment": "other"}, {"dataset": "qemu"}):
        rows = mteanalysis.measurements(study=str(lab), **narrowed)
        assert rows[["dataset", "value", "evidence"]].to_numpy().tolist() == [
            ["qemu", 3, "emulated"]
        ]


def test_overhead(lab):
    row = mteanalysis.overhead("suite", variant="sync", study=lab).squeeze()
    assert row["ratio"] == pytest.approx(2.2, rel=1e-3)
    assert row[["n", "verdict"]].tolist() == [5, "slower"]


def test_attribution(lab):
    steps = mteanalysis.attribution(study=lab).set_index("step")["ratio"].to_dict()
    assert steps == pytest.approx({"tagging and checks": 1.1, "synchronous checks": 2}, rel=1e-3)


def test_analog_accuracy(lab):
    scores = mteanalysis.analog_accuracy(study=lab).query("reference == 'async'")
    errors = scores.set_index("predictor")["mean_error"].to_dict()
    assert errors == pytest.approx({"hakc": 0.2, "free": 0.1}, abs=1e-3)


@pytest.mark.parametrize("name", ["measurements", "attribution", "analog_accuracy"])
def test_a_study_without_datasets_gives_empty_tables(study, name):
    table = getattr(mteanalysis, name)()
    assert table.empty
    assert "dataset" in table


def test_mistakes_raise_the_packages_error(lab, study):
    with pytest.raises(mteanalysis.MteError, match="no estimator 'median'"):
        mteanalysis.overhead("suite", estimator="median", study=lab)
    with pytest.raises(mteanalysis.MteError, match="not a study"):
        mteanalysis.measurements(study=lab / "book")
    with pytest.raises(mteanalysis.MteError, match="no experiment 'suite'; there are none"):
        mteanalysis.overhead("suite")


def test_a_gap_is_the_packages_warning(study):
    add_dataset(study, "lab", suite({"w": {"sync": 2}}), samples("sync", [1], workload="gap"))
    with pytest.warns(mteanalysis.MteWarning, match="workload gap: no baseline"):
        assert mteanalysis.overhead("suite")["workload"].tolist() == ["w"]
