import numpy as np
import pytest
from scipy import stats

from mteanalysis.stats.groups import Groups


def grouped(*samples):
    sizes = [len(sample) for sample in samples]
    return Groups(np.concatenate(samples), np.repeat(np.arange(len(samples)), sizes))


SAMPLES = [np.random.default_rng(size).normal(5, 1, size) for size in (3, 8, 4)]


def test_means_and_errors_are_those_of_each_group():
    found = grouped(*SAMPLES).estimate()
    assert found.mean == pytest.approx([sample.mean() for sample in SAMPLES])
    assert found.error == pytest.approx([stats.sem(sample) for sample in SAMPLES])
    assert found.df.tolist() == [2, 7, 3]


def test_trends_are_least_squares_lines():
    fits = [stats.linregress(np.linspace(0, 1, len(sample)), sample) for sample in SAMPLES]
    change, p = grouped(*SAMPLES).trend()
    assert change == pytest.approx([fit.slope for fit in fits])
    assert p == pytest.approx([fit.pvalue for fit in fits])


def test_equal_values_have_no_variance_and_one_value_an_unknown_one():
    constant, single = grouped(np.full(7, 0.1), [2.0]).estimate().variance
    assert constant == 0
    assert np.isnan(single)


def test_two_values_show_no_trend():
    assert np.isnan(grouped([1.0, 2.0], [3.0]).trend()[1]).all()
