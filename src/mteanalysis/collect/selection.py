"""Turns a plan into tasks, and those into the work that one device can do."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from mteanalysis.collect.detection import DETECTION, detection_tasks
from mteanalysis.collect.kernels import KERNELS, kernel_tasks
from mteanalysis.collect.kernels.grid import check_known
from mteanalysis.collect.plans import Entry, Plan
from mteanalysis.collect.programs import program_tasks
from mteanalysis.collect.servers import SERVERS, server_tasks
from mteanalysis.collect.spec import spec_tasks
from mteanalysis.collect.suite import SUITE, suite_tasks
from mteanalysis.collect.survey import CoreType, Survey
from mteanalysis.collect.tasks import MTE, Site, Task
from mteanalysis.collect.treatments import TREATMENTS, UNUSED, treatment
from mteanalysis.collect.trials import FAIL, OK, STG, TAGGED_MODES, Check
from mteanalysis.errors import MteError, MteWarning, nearest

# Every collection has these: `control` shows what a difference looks like when there is none.
ALWAYS = ("off", "control")
_OF_KERNELS = (*ALWAYS, *TAGGED_MODES)
MOST_RUNS = 10**7
# The experiments that are not microbenchmarks.
_MAKERS = {
    DETECTION: detection_tasks,
    SUITE: suite_tasks,
    SERVERS: server_tasks,
    "spec2006": spec_tasks,
    "spec2017": spec_tasks,
}


def planned_variants(plan: Plan) -> list[str]:
    """In one order, however the plan lists them."""
    named = {*ALWAYS, *plan.variants, *plan.where_supported}
    for name in sorted(named):
        if not treatment(name).tags:
            raise MteError(f"{name} is not for timing; build with `mte cc --variant {name}`")
    return [name for name in TREATMENTS if name in named]


def _entry_tasks(entry: Entry, variants: list[str]) -> list[Task]:
    name = entry.experiment.lower()
    if not entry.programs:
        check_known("experiment", [name], [*KERNELS, *_MAKERS])
    try:
        if entry.programs:
            return program_tasks(entry, variants)
        if name in _MAKERS:
            return _MAKERS[name](entry, variants)
        return kernel_tasks(entry, [each for each in variants if each in _OF_KERNELS])
    except MteError as error:
        raise MteError(f"{name}: {error}") from None


def planned_tasks(plan: Plan, variants: list[str]) -> list[Task]:
    tasks: dict[tuple[str, ...], Task] = {}
    for entry in plan.experiments:
        for task in _entry_tasks(entry, variants):
            if tasks.setdefault((*task.cell, task.variant), task) != task:
                raise MteError(
                    f"the plan has {' '.join(task.cell)} twice, with other options; keep one"
                )
        if len(tasks) * plan.rounds > MOST_RUNS:
            raise MteError(f"the plan has more than {MOST_RUNS:,} runs; split it")
    return list(tasks.values())


def check_plan(plan: Plan, path: Path) -> None:
    """Finds a plan's mistakes before any device is reached."""
    variants = planned_variants(plan)
    try:
        tasks = planned_tasks(plan, variants)
    except MteError as error:
        raise MteError(f"{path}: {error}") from None
    if not tasks:
        raise MteError(f"{path}: nothing runs in {', '.join(variants)}; add sync to its variants")
    unused = set(variants) - set(_OF_KERNELS) - {task.variant for task in tasks}
    for name in sorted(unused):
        raise MteError(
            f"{path}: none of its experiments has the variant {name}; it is for `programs`"
        )


def supported_variants(plan: Plan, checks: dict[str, Check], arch: str, target: str) -> list[str]:
    """Refuses a device that lacks one of `variants`, or whose MTE cannot be trusted."""
    variants = []
    for name in planned_variants(plan):
        chosen = TREATMENTS[name]
        mode = "sync" if chosen.mode == UNUSED else chosen.mode
        trials = [] if mode == "off" else [checks[MTE], checks[STG], checks[mode]]
        if chosen.rewrite and arch != "aarch64":
            trials.append(Check(name, FAIL, f"it rewrites Arm code, and this is {arch}"))
        failed = next((check for check in trials if check.status != OK), None)
        if not failed:
            variants.append(name)
        elif name in plan.variants:
            practise = ", or practise with --variants off,control" * (failed.check == MTE)
            raise MteError(f"{target}: cannot run {name}: {failed.detail}{practise}")
        else:
            _leave_out(target, [name], failed.detail)
    return variants


def device_work(
    plan: Plan, tasks: list[Task], site: Site, checks: dict[str, Check]
) -> list[tuple[CoreType, Task]]:
    found, target = site.found, site.device.target.name
    for cell, reason in {task.cell: why for task in tasks if (why := task.lacks(site))}.items():
        _leave_out(target, [cell[1]], reason)
        tasks = [task for task in tasks if task.cell != cell]
    for check in checks.values():
        lacking = {task.cell for task in tasks if check.check in task.needs and check.status != OK}
        _leave_out(target, (experiment for experiment, _, _ in lacking), check.detail)
        tasks = [task for task in tasks if task.cell not in lacking]
    work = []
    for core in _cores(plan, found, target):
        # Threads on two types of core would give a time that belongs to neither.
        wide = [task.experiment for task in tasks if task.threads > len(core.cpus)]
        names = (f"{name} with more threads" for name in wide)
        _leave_out(target, names, f"core type {core.name} has {len(core.cpus)} CPU to use")
        work += [(core, task) for task in tasks if task.threads <= len(core.cpus)]
    if not work:
        raise MteError(f"{target}: nothing in the plan can run here in these variants")
    return work


def _cores(plan: Plan, found: Survey, target: str) -> list[CoreType]:
    known = [core.name for core in found.cores]
    for name in plan.cores:
        if name not in known:
            raise MteError(f"{target}: no core {name!r}; {nearest(name, known)}")
    return [core for core in found.cores if core.name in (plan.cores or known)]


def _leave_out(target: str, names: Iterable[str], reason: str) -> None:
    if listed := ", ".join(sorted(set(names))):
        warnings.warn(f"{target}: leaving out {listed}: {reason}", MteWarning, stacklevel=3)
