import pytest

from mteanalysis.analysis.costs import costs
from mteanalysis.analysis.ratios import all_ratios
from mteanalysis.data.settings import Settings

from support.synthetic import dataset, figure, suite

SETTINGS = Settings(interventions={"no-prefetch": "prefetching"})
THREE = {"a": {"sync": 1, "hakc": 9}, "b": {"sync": 8}, "c": {"sync": 1}}


def found(*datasets):
    return costs(all_ratios(list(datasets), SETTINGS).table, SETTINGS)


def test_typical_and_worst_cost_of_the_modes_alone():
    others = [suite(THREE, condition="no-prefetch"), suite(THREE, experiment="hazard")]
    row = found(dataset(suite(THREE, runs=4), *others)).squeeze()
    assert row[["geomean", "median", "worst"]].tolist() == pytest.approx([2, 1, 8], rel=0.01)
    assert row[["worst_workload", "workloads", "runs", "cliffs"]].tolist() == ["b", 3, 4, 1]


def test_a_printed_table_stands_in_only_where_there_are_no_runs():
    printed = [figure("sync", "ratio", 1.5, core=core) for core in ("big", "little")]
    table = found(dataset(suite(THREE)), dataset(*printed, name="paper"))
    assert table.set_index("core")["dataset"].to_dict() == {"big": "lab", "little": "paper"}
