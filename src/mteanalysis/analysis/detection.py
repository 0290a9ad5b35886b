"""The odds that random tags catch a bad access. This is arithmetic, and no measurement."""

import numpy as np
import pandas as pd

TAG_BITS = 4
GRANULE_BYTES = 16
CACHE_LINE_BYTES = 64
# The lowest bit of a pointer's tag.
TAG_SHIFT = 56
# Tags beside data, as a share of both.
TAG_SHARE = TAG_BITS / (TAG_BITS + 8 * GRANULE_BYTES)

_POLICIES = {
    "all tags": 2**TAG_BITS,
    "one tag reserved": 2**TAG_BITS - 1,
    "odd or even tags": 2 ** (TAG_BITS - 1),
}


def odds() -> pd.DataFrame:
    """For each set of tags that a target may have: one guess, and repeated guesses."""
    tags = np.array(list(_POLICIES.values()))
    return pd.DataFrame(
        {
            "policy": list(_POLICIES),
            "tags": tags,
            "caught": 1 - 1 / tags,
            "tries_to_even_odds": np.ceil(np.log(0.5) / np.log1p(-1 / tags)),
            "evidence": "modelled",
        }
    )


def repeated_tries(most: int = 64) -> pd.DataFrame:
    """The chance that at least one of so many independent bad accesses goes unnoticed."""
    tries = pd.DataFrame({"tries": 2 ** np.arange(int(np.log2(most)) + 1)})
    table = odds().merge(tries, how="cross")
    table["missed"] = 1 - table["caught"] ** table["tries"]
    return table[["policy", "tags", "tries", "missed", "evidence"]]
