import pytest

from mteanalysis.errors import MteError

from support.importing import FIXTURES, corpus, read, read_text

FILL = "fill                    time:   [1.0 ms 2.0 ms 3.0 ms]\n"
UNNAMED = FILL.replace("fill", "    ")


def test_each_block_gives_its_middle_estimate_in_that_estimates_unit():
    result = read(FIXTURES / "criterion" / "two_passes.txt")
    columns = ["workload", "invocation", "value", "unit"]
    assert list(result.rows[columns].itertuples(False, None)) == [
        ("fill", 1, 1.005, "ms"),
        ("copy/aligned buffers/4096", 1, 41.5, "us"),
        ("fill", 2, 2.2, "ms"),
    ]
    assert "different machines or cores" in result.warnings


@pytest.mark.parametrize("unit", ["us", "µs", "μs", "Âµs", "┬╡s"])
def test_spellings_of_microseconds(tmp_path, unit):
    result = read_text(tmp_path, FILL.replace("ms", unit))
    assert result.values(unit="us") == [2]
    assert result.warnings == ""


def test_a_log_line_does_not_displace_a_wrapped_name(tmp_path):
    text = f"Benchmarking a/long: Warming up for 3.0 s\na/long\ncache flushed\n{UNNAMED}"
    assert read_text(tmp_path, text).values(workload="a/long") == [2]


def test_what_is_left_out_is_counted(tmp_path):
    crash = "Benchmarking tagged: Warming up for 3.0 s\nerror: bench failed\n"
    result = read_text(tmp_path, FILL + FILL.replace("ms", "cpb") + crash)
    assert result.values() == [2]
    assert "unknown unit: 1, benchmarks that never finished: 1" in result.warnings


@pytest.mark.parametrize(
    ("text", "cause"), [(FILL + FILL[:-12], "line 2: truncated"), (FILL + UNNAMED, "no benchmark")]
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(MteError, match=cause):
        read_text(tmp_path, text)


def test_the_real_file():
    result = read(corpus("formats/criterion/MTE_pixel8_memset_none_sync_async.txt"))
    assert result.rows["workload"].tolist() == ["none", "sync", "async"] * 3
    assert result.rows["invocation"].tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert "different machines or cores" in result.warnings
