"""The open suite: real programs that need no licence, with inputs of our own."""

from mteanalysis.collect.suite.task import SUITE, suite_tasks

__all__ = ["SUITE", "suite_tasks"]
