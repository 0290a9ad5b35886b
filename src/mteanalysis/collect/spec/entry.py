"""Turns a plan's entry into tasks, labelled as imported SPEC reports are."""

import itertools

from mteanalysis.collect.kernels.grid import check_known
from mteanalysis.collect.plans import Entry
from mteanalysis.collect.spec.options import Options, read_options
from mteanalysis.collect.spec.suites import CPU2017, SUITES, Suite
from mteanalysis.collect.spec.task import SpecTask
from mteanalysis.collect.tasks import Task
from mteanalysis.collect.treatments import TREATMENTS
from mteanalysis.data.schema import format_params
from mteanalysis.errors import MteError

_MOST = 4096


def spec_tasks(entry: Entry, variants: list[str]) -> list[Task]:
    suite = SUITES[entry.experiment.lower()]
    for field in ("programs", "barriers"):
        if getattr(entry, field):
            raise MteError(f"`{field}` does not go with SPEC; remove it")
    check_known("parameter", entry.params, ("copies", "input"))
    options = read_options(suite, entry.options, variants)
    grid = itertools.product(
        _benchmarks(suite, entry.workloads),
        _counts(entry, "copies") or [1],
        _counts(entry, "input") or [0],
    )
    tasks: list[Task] = []
    for benchmark, copies, number in grid:
        if copies > 1 and benchmark.endswith("_s"):
            raise MteError(f"{benchmark} runs as one copy; for `copies`, choose from intrate")
        params = {"copies": copies if copies > 1 else 0, "input": number}
        tasks += [
            SpecTask(
                experiment=suite.name,
                workload=benchmark,
                params=format_params({name: str(value) for name, value in params.items() if value}),
                condition=_condition(options, benchmark, copies, by_input=bool(number)),
                variant=variant,
                baseline=None if variant == "off" else "off",
                mode=TREATMENTS[variant].mode,
                threads=copies,
                options=options,
                only_input=number or None,
            )
            for variant in variants
        ]
    return tasks


def _benchmarks(suite: Suite, named: list[str]) -> list[str]:
    sets = dict(suite.sets)
    check_known("workload", named, [*sets, *suite.benchmarks])
    return [each for name in named or list(sets)[:1] for each in sets.get(name, [name])]


def _counts(entry: Entry, name: str) -> list[int]:
    for value in entry.params.get(name, []):
        if not (value.isdecimal() and len(value) < 10 and 1 <= int(value) <= _MOST):
            raise MteError(f"{name} is {value!r}; write a whole number from 1 to {_MOST}")
    return [int(value) for value in entry.params.get(name, [])]


def _condition(options: Options, benchmark: str, copies: int, by_input: bool) -> str:
    is_rate = copies > 1 or benchmark.endswith("_r")
    mode = "rate" if is_rate else "speed" * (options.suite == CPU2017)
    size = options.size * (options.size != "ref")
    return "-".join(filter(None, (mode, size, "by-input" * by_input)))
