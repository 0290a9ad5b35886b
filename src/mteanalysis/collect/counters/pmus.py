"""Which performance monitor serves a type of core. A hybrid CPU has one for each."""

import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from mteanalysis.collect.device import Device

PMU_FOLDER = "/sys/bus/event_source/devices"


class Pmu(NamedTuple):
    name: str = ""  # Empty where the kernel's default is the only one.
    # The events that the kernel found it to have.
    listed: frozenset[str] = frozenset()


def pmu_of(device: Device, cpus: Sequence[int]) -> Pmu:
    # Only a core's own monitor has `cpus`; those of caches and buses have `cpumask`.
    for path, served in device.find(f"{PMU_FOLDER}/*/cpus").items():
        if set(cpus) <= _cpu_set(served):
            folder = PurePosixPath(path).parent
            listed = device.shell(f"ls {shlex.quote(str(folder / 'events'))}")
            return Pmu(folder.name, frozenset(listed.split()))
    return Pmu()


def _cpu_set(ranges: str) -> set[int]:
    ends = [part.split("-") for part in ranges.split(",") if part]
    return {cpu for each in ends for cpu in range(int(each[0]), int(each[-1]) + 1)}
