import numpy as np
import pytest
from scipy import stats

from mteanalysis.stats.planning import runs_needed, separated_p


def test_runs_needed_is_the_first_count_whose_interval_fits():
    runs = runs_needed(0.05, 0.02, 0.95)
    half = [stats.t.ppf(0.975, 2 * n - 2) * 0.05 * np.sqrt(2 / n) for n in (runs - 1, runs)]
    assert half[0] > np.log(1.02) >= half[1]


def test_separated_samples_of_ten():
    # U = 0 has mean 50 and variance 175, with half a rank for continuity.
    assert separated_p(10, 10) == pytest.approx(2 * stats.norm.sf(49.5 / np.sqrt(175)))
