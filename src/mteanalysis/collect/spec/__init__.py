"""SPEC CPU 2006 and 2017, from the user's own tree, as tasks."""

from mteanalysis.collect.spec.entry import spec_tasks

__all__ = ["spec_tasks"]
