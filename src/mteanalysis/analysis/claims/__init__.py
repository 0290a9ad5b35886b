"""Puts claims to the test: picks their cells, computes their quantities, gives verdicts."""
