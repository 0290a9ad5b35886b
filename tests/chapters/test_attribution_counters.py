"""The attribution chapter's sections that no published dataset has the counters for."""

import pytest

from support.book import compute_pages
from support.synthetic import add_dataset, suite

COUNTS = {
    "cycles": (100, 400),
    "stall_backend": (30, 330),
    "cycles:u": (50, 200),
    "cycles:k": (50, 200),
    "mem_access_checked_rd:u": (1, 10),
    "mem_access_checked_rd:k": (1, 600),
}


@pytest.mark.slow
def test_stalls_and_the_kernels_checks_appear_once_they_are_counted(full_study):
    counts = [
        suite({"cache": {"sync": on / off}}, level=off, noise=1e-6, metric=metric, unit="count")
        for metric, (off, on) in COUNTS.items()
    ]
    add_dataset(
        full_study, "lab", suite({"cache": {"unused": 1.5, "sync": 4}}, noise=1e-6), *counts
    )
    text = compute_pages(full_study, "attribution")["attribution"].text
    assert "back-end stalls: a factor of 4.00×, and the largest part in 1 of 1" in text
    assert "The kernel’s cycles give a factor of 2.00×" in text
    assert "checked accesses as the program for cache on board big" in text
    assert "with nothing tagged, gives a factor of 1.50×" in text
    assert "mte run --counters" not in text
