"""SPEC CPU 2006 and 2017 raw result files: a `key: value` line for each fact of each run."""

import re

from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import Source
from mteanalysis.importers.spec import PASSED, Run, reading_of

_MARK = re.compile(
    r"^[ \t]*spec\.cpu20(?:06|17)\.(?:results\.|metric:)", re.MULTILINE | re.IGNORECASE
)
_FACT = re.compile(r"spec\.cpu20(?:06|17)\.([\w.]+):(.*)", re.IGNORECASE)
_OF_A_RUN = re.compile(r"results\.(\d{3})_(\w+)\.(base|peak)\.(\d+)\.(\w+)")

# Each key's value and line.
Facts = dict[str, tuple[str, int]]


def recognises(source: Source) -> bool:
    return bool(_MARK.search(source.sample))


def read(source: Source) -> Reading:
    reports: list[Facts] = [{}]
    for number, line in enumerate(source.lines, start=1):
        if fact := _FACT.fullmatch(line.strip()):
            key = fact[1]
            # A file states each of these once, so a second one starts another file.
            if key in reports[-1] and (
                key in ("basepeak", "metric", "size") or _OF_A_RUN.match(key)
            ):
                reports.append({})
            reports[-1][key] = (fact[2].strip(), number)
    runs = [_runs(facts, source) for facts in reports]
    if not any(runs):
        raise source.error("truncated: it ends before the first run; copy it again")
    return reading_of(runs)


def _runs(facts: Facts, source: Source) -> list[Run]:
    grouped: dict[tuple[str, str, str], dict[str, str]] = {}
    lines = {}
    for key, (value, line) in facts.items():
        if match := _OF_A_RUN.fullmatch(key):
            run = (f"{match[1]}.{match[2]}", match[3], match[4])
            grouped.setdefault(run, {})[match[5]] = value
            lines[run] = line
    size = next(
        (name for name in ("test", "train") if facts.get("size", ("", 0))[0].startswith(name)),
        "ref",
    )
    runs = []
    for run, fields in grouped.items():
        name, tune, _ = run
        status = fields.get("valid", "").upper()
        if not status or (status == PASSED and not {"reported_time", "reported_sec"} & set(fields)):
            raise source.error(
                f"truncated: the run of {name} is incomplete; copy it again", lines[run]
            )
        rate = fields.get("rate", facts.get("rate", ("0", 0))[0]) == "1" or name.endswith("_r")
        count = fields.get("copies", fields.get("clcopies")) if rate else fields.get("threads")
        seconds = _seconds(fields) if status == PASSED else 0
        runs.append(Run(name, tune, status, seconds, lines[run], rate, float(count or 1), size))
    return runs


def _seconds(fields: dict[str, str]) -> float:
    if "reported_time" in fields:
        return float(fields["reported_time"])
    return float(fields["reported_sec"]) + float(fields["reported_nsec"]) / 1e9
