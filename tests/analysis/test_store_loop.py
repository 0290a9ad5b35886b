import pytest

from mteanalysis.analysis.levels import levels
from mteanalysis.analysis.store_loop import store_cycles
from mteanalysis.data.settings import Settings

from support.synthetic import dataset, figure


def loop(variant, adds, cycles, unit="s"):
    """A million iterations at 2 GHz."""
    time = cycles * 1e6 / 2e9 * {"s": 1, "ms": 1e3}[unit]
    params = f"dependent_adds={adds};iterations=1000000"
    return figure(variant, "point", time, experiment="store_loop", params=params, unit=unit)


def found(*parts):
    return store_cycles(levels(dataset(*parts), Settings()), Settings())


def test_the_slope_over_adds_is_one_cycle():
    clock = [loop("off", adds, adds + 0.5) for adds in (8, 16, 32)]
    table = found(*clock, loop("off", 0, 3), loop("sync", 0, 7, "ms"))
    cycles = table.query("dependent_adds == 0").set_index("variant")["cycles"]
    assert cycles.to_dict() == pytest.approx({"off": 3, "sync": 7})


@pytest.mark.parametrize("clock", [{8: 8, 16: 16}, {8: 9, 16: 8, 32: 9}], ids=["short", "flat"])
def test_without_a_clear_slope_there_are_no_cycles(clock):
    assert found(*(loop("off", *point) for point in clock.items()), loop("sync", 0, 7)).empty
