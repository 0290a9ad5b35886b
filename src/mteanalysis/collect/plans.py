"""A plan says what to run, in which variants, and how often. This is format version 1."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from mteanalysis.collect.toolchain import collectors_folder
from mteanalysis.data.experiments import describe
from mteanalysis.data.textfile import read_versioned
from mteanalysis.errors import MteError, nearest

FORMAT_VERSION = 1


def _listed(given: object) -> object:
    """`a` and `a, b` stand for lists."""
    if not isinstance(given, str):
        return given
    return [each.strip() for each in given.split(",") if each.strip()]


def _in_lower_case(names: object) -> object:
    names = _listed(names)
    if isinstance(names, list):
        return [name.lower() if isinstance(name, str) else name for name in names]
    return names


Values = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
Names = Annotated[list[str], BeforeValidator(_in_lower_case)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_fields_take_defaults(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {str(name).lower(): value for name, value in fields.items() if value is not None}


def _as_words(given: object) -> object:
    return shlex.split(given) if isinstance(given, str) else given


class Program(_Strict):
    folder: Path
    # For the shell, in a copy of the folder, with CC and CXX set.
    build: str = Field(min_length=1)
    run: Annotated[tuple[str, ...], BeforeValidator(_as_words), Field(min_length=1)]
    threads: int = Field(1, ge=1, le=4096)


class Entry(_Strict):
    """One experiment, over every combination of its workloads and `params`."""

    experiment: str
    workloads: Names = []  # All of the experiment's, if empty.
    params: dict[str, Values] = {}
    # How much work a sample is, and the like. Unlike `params`, these do not name a cell.
    options: dict[str, str] = {}
    barriers: Names = []  # Each adds a variant beside each mode, such as sync+dmb.
    samples: int = Field(3, ge=1, le=10_000)
    programs: dict[Annotated[str, Field(min_length=1)], Program] = {}


class Plan(_Strict):
    format: int = FORMAT_VERSION
    title: str = ""
    rounds: int = Field(10, ge=1, le=10_000)
    seed: int | None = Field(None, ge=0)
    variants: Names = []
    where_supported: Names = []
    cores: Names = []  # One of each type, if empty.
    frequency: float = Field(0.8, ge=0, le=1)  # A share of the top speed; 0 leaves the clock alone.
    timeout: float = Field(300, gt=0, le=10**6)
    cool_to: float | None = Field(None, gt=0)
    cool_timeout: float = Field(120, ge=0)
    experiments: list[Entry] = Field(min_length=1)


def shipped_plans() -> dict[str, Path]:
    return {path.stem: path for path in sorted((collectors_folder() / "plans").glob("*.yaml"))}


def find_plan(name: str) -> Path:
    shipped = shipped_plans()
    if name in shipped:
        return shipped[name]
    if Path(name).exists():
        return Path(name)
    raise MteError(f"no plan {name!r}, as a name or as a file; {nearest(name, shipped)}")


def read_plan(path: Path) -> Plan:
    plan = read_versioned(path, Plan, FORMAT_VERSION)
    for entry in plan.experiments:
        for name, program in entry.programs.items():
            folder = (path.parent / program.folder.expanduser()).resolve()
            entry.programs[name] = program.model_copy(update={"folder": folder})
    return plan


def adjusted(plan: Plan, options: dict[str, Any]) -> Plan:
    """With the options of the command line that are not None. `variants` replaces both lists."""
    given = {name: value for name, value in options.items() if value is not None}
    if "variants" in given:
        given["where_supported"] = []
    try:
        return Plan.model_validate(plan.model_dump() | given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise MteError(f"--{problem['loc'][0]} {problem['msg'].removeprefix('Input ')}") from None


def narrowed(plan: Plan, workloads: str) -> Plan:
    """With only these workloads, which are separated by commas."""
    wanted = {name.strip().lower() for name in workloads.split(",")} - {""}
    entries, known = [], set()
    for entry in plan.experiments:
        every = [name for group in describe(entry.experiment.lower()).workloads for name in group]
        names = list(entry.programs) or entry.workloads or every
        known |= {name.lower() for name in names}
        if kept := [name for name in names if name.lower() in wanted]:
            programs = {name: entry.programs[name] for name in kept if entry.programs}
            change = {"programs": programs} if programs else {"workloads": kept}
            entries.append(entry.model_copy(update=change))
    for name in sorted(wanted - known) or [""] * (not entries):
        raise MteError(f"--workloads: the plan has no {name!r}; {nearest(name, sorted(known))}")
    return plan.model_copy(update={"experiments": entries})
