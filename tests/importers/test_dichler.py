import pandas as pd
import pytest

from mteanalysis.data.schema import CELL
from mteanalysis.errors import MteError

from support.importing import corpus, read

FILES = {
    "non_contiguous/load_mte.csv": "len;duration\n64;200000000\n64;300000000\n",
    "parallel_non_contiguous/write.csv": "len;duration;threads\n63;500000000;2\n",
    "cas/run.csv": "cores;duration\n4;2000000000\n",
    "contiguous/load16.csv": "\ufeffLen,Duration,Runs\r\n128,64,1\r\n",
    "contiguous_tagging/store.csv": "size;duration;ops;processed\n1600;800;400;1600\n",
    "contiguous_tagging/irg.csv": "size;duration;ops;processed\n1600;800;400;1600\n",
    "malloc/malloc.csv": "size;allocation;duration_allocation;duration_deallocation\n"
    "16;10;900;700\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "results" / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_each_duration_is_normalised(folder):
    found = read(folder)
    assert found.rows[
        ["workload", "variant", "params", "iteration", "value"]
    ].to_numpy().tolist() == [
        ["chase", "sync", "buffer_bytes=1024", 1, 2],
        ["chase", "sync", "buffer_bytes=1024", 2, 3],
        ["write", "off", "buffer_bytes=1008;threads=2", 1, 5],
        ["cas", "off", "threads=4", 1, 5],
        ["sequential", "off", "elements=128", 1, 0.5],
        ["region", "str", "buffer_bytes=1600", 1, 8],
        ["region", "str", "buffer_bytes=1600", 1, 2],
        ["malloc", "off", "request_bytes=16", 1, 90],
        ["free", "off", "request_bytes=16", 1, 70],
    ]
    assert "files that no published code makes: 1" in found.warnings
    assert read(folder / "results" / "cas").values() == [5]


def test_a_cut_row_is_refused(folder):
    (folder / "results" / "cas" / "run.csv").write_text("cores;duration\n4;2000000000\n4")
    with pytest.raises(MteError, match=r"run\.csv, line 3"):
        read(folder)


def test_the_real_folder_reproduces_the_published_summaries(published):
    rows = read(corpus("dichler-mte-experiments")).rows
    found = rows.groupby(CELL)["value"].agg(["size", "mean", "std", "median", "min", "max"])
    given = pd.concat(published[name].rows for name in ("dichler-access", "dichler-tagging"))
    given = given.astype(dict.fromkeys(CELL, "str")).set_index(CELL)
    summaries = given[given["kind"] == "summary"].loc[found.index]
    assert len(found) == (given["kind"] == "summary").sum() == 645
    for ours, theirs in (("size", "n"), ("mean", "value"), ("std", "sd")):
        assert found[ours].to_numpy() == pytest.approx(summaries[theirs].to_numpy(), rel=1e-5)
    for statistic in ("median", "min", "max"):
        points = given.reset_index().query(f"metric.str.endswith('_{statistic}')")
        points["metric"] = points["metric"].str.removesuffix(f"_{statistic}")
        expected = points.set_index(CELL)["value"]
        assert found.loc[expected.index, statistic].to_numpy() == pytest.approx(
            expected.to_numpy(), rel=1e-5
        )
