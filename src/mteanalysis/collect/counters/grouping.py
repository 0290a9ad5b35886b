"""Finds by trial which events a core has, and how many of them it can count at once."""

from typing import NamedTuple

from mteanalysis.collect.counters.events import Event, wanted_events
from mteanalysis.collect.counters.pmus import pmu_of
from mteanalysis.collect.counters.profiler import IDLE, Counts, Profiler
from mteanalysis.collect.survey import CoreType
from mteanalysis.collect.tasks import Site


class Grouping(NamedTuple):
    pmu: str
    # Each takes a run of its own.
    groups: list[list[Event]]
    lacking: list[Event]
    # What each event counts when there is next to no program.
    idle: Counts


def group_events(profiler: Profiler, site: Site, core: CoreType) -> Grouping:
    pmu = pmu_of(site.device, core.cpus)
    wanted = wanted_events(site.found.arch, core, profiler.sees_kernel)

    def trial(*group: Event) -> Counts:
        return profiler.count(group, pmu.name, IDLE, core.cpus)[1]

    idle = {event: value for each in wanted for event, value in trial(each).items()}
    # An Arm core takes any number for an event, and counts 0 of one that it lacks.
    real = pmu.listed | {event.name for event, value in idle.items() if value}
    held = [event for event in idle if event.name in real]
    groups: list[list[Event]] = []
    for event in held:
        if groups and len(trial(*groups[-1], event)) > len(groups[-1]):
            groups[-1].append(event)
        else:
            groups.append([event])
    return Grouping(pmu.name, groups, [event for event in wanted if event not in held], idle)
