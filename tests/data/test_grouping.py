import numpy as np
import pandas as pd
import pytest

from mteanalysis.data.grouping import group_numbers


@pytest.mark.parametrize("choices", [1, 3, 10_000], ids=["constant", "few", "beyond 64 bits"])
def test_groups_are_numbered_as_pandas_does(choices):
    codes = np.random.default_rng(0).choice([0, choices // 2, choices - 1], (8, 500))
    rows = pd.DataFrame(
        {f"c{i}": pd.Categorical.from_codes(each, range(choices)) for i, each in enumerate(codes)}
    )[::2]
    expected = rows.groupby(list(rows)).ngroup()
    pd.testing.assert_series_equal(group_numbers(rows, list(rows)), expected)
