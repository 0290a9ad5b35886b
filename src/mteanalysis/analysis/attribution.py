"""Splits each cliff's log slowdown by mode, by counters and by intervention.

Each split multiplies out to the whole slowdown. What no contrast isolates is a step of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mteanalysis.analysis.arms import summarise, unit_scales
from mteanalysis.analysis.programs import SERIES, WORKLOAD, is_cliff, program_ratios
from mteanalysis.data.dataset import Dataset
from mteanalysis.data.schema import CELL, GEOMEAN
from mteanalysis.data.settings import Settings
from mteanalysis.data.variants import MODES
from mteanalysis.stats.welch import LogEstimate, contrast

CLIFF = [*SERIES, "variant", *WORKLOAD]
STEP_COLUMNS = [*CLIFF, "total", "split", "step", "ratio", "low", "high", "share", "evidence"]
CLIFF_COLUMNS = [
    *CLIFF, "ratio", "low", "high", "cause", "cause_split", "cause_share", "counter_cause",
    "baseline_shift", "evidence",
]  # fmt: skip

UNEXPLAINED = "unexplained"
SEVERAL = "several steps"
# What going from one rung to the next adds. None stands for the baseline.
MODE_STEPS = {
    (None, "async"): "tagging and checks",
    ("async", "asymm"): "synchronous loads",
    ("asymm", "sync"): "synchronous stores",
    ("async", "sync"): "synchronous checks",
}
INSTRUCTIONS, CYCLES_EACH = "more instructions", "more cycles per instruction"

# Cycles and instructions, as perf and simpleperf name them.
_COUNTERS = (
    ("cycles", "instructions"),
    ("cpu-cycles", "instructions"),
    ("cycles:u", "instructions:u"),
    ("cpu-cycles:u", "instructions:u"),
)

Terms = list[tuple[float, LogEstimate]]


class Attribution(NamedTuple):
    cliffs: pd.DataFrame
    steps: pd.DataFrame


class _Step(NamedTuple):
    split: str
    step: str
    ratio: float
    low: float
    high: float
    share: float


class _Arm(NamedTuple):
    estimate: LogEstimate
    sign: int  # -1 for a rate, so that every contrast is a slowdown.


@dataclass(frozen=True)
class _Contrasts:
    """The contrasts that one cliff's own dataset allows."""

    cliff: Any
    arms: dict[tuple[str, ...], _Arm]

    def arm(self, variant: str, **other: str) -> _Arm | None:
        labels = self.cliff._asdict() | other | {"variant": variant}
        return self.arms.get(tuple(labels[column] for column in CELL))

    def between(self, before: str, after: str, **other: str) -> Terms:
        """The terms of log(after / before); none if either was not run."""
        first, second = self.arm(before, **other), self.arm(after, **other)
        if first is None or second is None:
            return []
        return [(second.sign, second.estimate), (-first.sign, first.estimate)]

    def slowdown(self, **other: str) -> Terms:
        return self.between(self.cliff.baseline, self.cliff.variant, **other)

    def by_mode(self) -> Iterator[tuple[str, Terms]]:
        start = self.cliff.baseline if self.cliff.baseline in MODES else None
        between = MODES[MODES.index(start) + 1 if start else 0 : MODES.index(self.cliff.variant)]
        rungs = [start, *(mode for mode in between if self.arm(mode)), self.cliff.variant]
        for before, after in pairwise(rungs):
            terms = self.between(before or self.cliff.baseline, str(after))
            yield MODE_STEPS.get((before, str(after)), UNEXPLAINED), terms

    def by_counters(self) -> Iterator[tuple[str, Terms]]:
        counted = ([self.slowdown(metric=name) for name in pair] for pair in _COUNTERS)
        cycles, instructions = next(filter(all, counted), ([], []))
        # A load test runs for a fixed time, so its counts are not those of equal work.
        if cycles and instructions and self.slowdown()[0][0] > 0:
            yield INSTRUCTIONS, instructions
            yield CYCLES_EACH, cycles + _negated(instructions)
            if self.cliff.metric != "cycles":
                yield UNEXPLAINED, self.slowdown() + _negated(cycles)

    def by_intervention(self, condition: str, mechanism: str) -> Iterator[tuple[str, Terms]]:
        remaining = self.slowdown(condition=condition)
        if remaining and self.cliff.condition == "":
            yield mechanism, self.slowdown() + _negated(remaining)
            yield UNEXPLAINED, remaining

    def baseline_shift(self, condition: str) -> float:
        """How much the intervention alone slows this workload."""
        ends = [self.arm(self.cliff.baseline, condition=each) for each in ("", condition)]
        before, after = (arm.sign * arm.estimate.mean if arm else np.nan for arm in ends)
        return float(np.exp(after - before))


def _negated(terms: Terms) -> Terms:
    return [(-weight, estimate) for weight, estimate in terms]


def attribute(datasets: list[Dataset], ratios: pd.DataFrame, settings: Settings) -> Attribution:
    """Finds the cliffs among `ratios`, which are those of `datasets`, and splits each."""
    cells = program_ratios(ratios)
    cells = cells[
        cells["variant"].isin(MODES)
        & (cells["kind"] != "ratio")
        & (cells["workload"] != GEOMEAN)
        & is_cliff(cells, settings)
    ]
    cliffs: list[dict[str, Any]] = []
    steps: list[dict[str, Any]] = []
    for dataset in datasets:
        own = cells[cells["dataset"] == dataset.name]
        arms = _arms(dataset) if len(own) else {}
        for cliff in own.itertuples(index=False):
            contrasts = _Contrasts(cliff, arms)
            split = _split(contrasts, settings)
            labels = cliff._asdict()
            cliffs.append(labels | _causes(split, contrasts, settings))
            steps += [labels | {"total": cliff.ratio} | step._asdict() for step in split]
    return Attribution(
        pd.DataFrame(cliffs, columns=CLIFF_COLUMNS), pd.DataFrame(steps, columns=STEP_COLUMNS)
    )


def _arms(dataset: Dataset) -> dict[tuple[str, ...], _Arm]:
    rows = dataset.rows[~dataset.rows["kind"].isin(["ratio", "proportion"])]
    table = summarise(rows).table.dropna(subset="mean")
    return {
        tuple(arm[: len(CELL)]): _Arm(
            LogEstimate.of(arm.mean, arm.variance, arm.df), -1 if arm.direction == "higher" else 1
        )
        for arm in table.itertuples(index=False)
    }


def _split(contrasts: _Contrasts, settings: Settings) -> list[_Step]:
    splits = {"mode": contrasts.by_mode(), "counters": contrasts.by_counters()} | {
        f"intervention:{condition}": contrasts.by_intervention(condition, mechanism)
        for condition, mechanism in settings.interventions.items()
    }
    steps = []
    for split, parts in splits.items():
        for name, terms in parts:
            estimate = contrast(terms)
            low, high = estimate.interval(settings.confidence)
            share = estimate.mean / contrasts.cliff.mean
            steps.append(_Step(split, name, *map(float, (estimate.value, low, high, share))))
    return steps


def _causes(steps: list[_Step], contrasts: _Contrasts, settings: Settings) -> dict[str, Any]:
    """An intervention names a mechanism, so it outranks a step between modes."""

    def dominant(kind: str) -> _Step | None:
        candidates = [
            step
            for step in steps
            if step.split.startswith(kind)
            and step.step != UNEXPLAINED
            and step.share >= settings.dominant_share
            and not step.low <= 1
        ]
        return max(candidates, key=lambda step: step.share, default=None)

    cause, counted = dominant("intervention") or dominant("mode"), dominant("counters")
    counter_cause = counted.step if counted else ""
    if cause is None:
        shown = sum(
            step.share
            for step in steps
            if step.split == "mode" and step.step != UNEXPLAINED and not step.low <= 1
        )
        vague = SEVERAL if shown >= settings.dominant_share else UNEXPLAINED
        return {"cause": vague, "cause_split": "", "counter_cause": counter_cause}
    split, _, condition = cause.split.partition(":")
    return {
        "cause": cause.step,
        "cause_split": split,
        "cause_share": cause.share,
        "counter_cause": counter_cause,
        "baseline_shift": contrasts.baseline_shift(condition) if condition else np.nan,
    }


def intervention_effects(levels: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """How much each intervention slows the untagged baseline, as a geomean over its workloads.

    `levels` holds the baselines' levels of the primary metric.
    """
    shared = [*SERIES[:-1], *WORKLOAD]
    levels = levels.assign(value=levels["value"] * unit_scales(levels))
    changed = levels[levels["condition"].isin(list(settings.interventions))]
    pairs = changed.merge(levels[levels["condition"] == ""], on=shared, suffixes=("", "_default"))
    shift = np.log((pairs["value"] / pairs["value_default"]).astype(float))
    pairs["shift"] = shift.where(pairs["direction"] == "lower", -shift)
    effects = pairs.groupby([*SERIES, "evidence"], as_index=False)["shift"].mean()
    return effects.assign(
        shift=np.exp(effects["shift"]), mechanism=effects["condition"].map(settings.interventions)
    )
