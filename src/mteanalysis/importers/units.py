"""Units and directions as people spell them, in cells, headings and flags."""

import re
from typing import NamedTuple

from mteanalysis.data.schema import UNITS

_SECONDS = ("s", "sec", "secs", "second", "seconds")
_PREFIXES = {
    "s": ("",),
    "ms": ("m", "milli"),
    "us": ("u", "µ", "μ", "micro"),
    "ns": ("n", "nano"),
    "ps": ("p", "pico"),
}
_OTHER_NAMES = {
    "min": "mins minute minutes",
    "ticks": "tick",
    "cycles": "cycle",
    "count": "counts",
    "B": "byte bytes",
    "ops/s": "op/s operations/s",
    "req/s": "reqs/s requests/s rps qps queries/s",
    "tps": "transactions/s",
    "B/s": "byte/s bytes/s",
    "J": "joule joules",
    "score": "points",
}
_ANY_CASE = (
    {unit.lower(): unit for unit in UNITS if "B" not in unit}
    | {start + end: unit for unit in _PREFIXES for start in _PREFIXES[unit] for end in _SECONDS}
    | {name: unit for unit, names in _OTHER_NAMES.items() for name in names.split()}
)
# A small b is a bit, so only the other letters of these may change case.
_BYTES = {unit.upper(): unit for unit in UNITS if "B" in unit}
_PER_SECOND = re.compile(r"(?: ?/ ?|[ _]per[ _])(?:s|secs?|seconds?)$", re.IGNORECASE)
_DIRECTIONS = {
    **dict.fromkeys(["lower", "low", "less", "fewer", "smaller", "lib", "down", "↓"], "lower"),
    **dict.fromkeys(["higher", "high", "more", "larger", "bigger", "hib", "up", "↑"], "higher"),
}
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*+)[)\]]")
_WORD_BREAK = re.compile(r" in |[_ ,-]")
# These name what was measured as well as its unit.
_QUANTITIES = ("ticks", "cycles", "count", "score", "ratio")
_LONGEST_HEADING = 200


class Heading(NamedTuple):
    name: str
    unit: str = ""
    direction: str = ""


def spell_unit(text: str) -> str:
    """The schema's name for a unit; the text unchanged if it is not a known one."""
    name = _PER_SECOND.sub("/s", " ".join(text.split())).removesuffix(".")
    if "B" in name and name.upper() in _BYTES:
        return _BYTES[name.upper()]
    return _ANY_CASE.get(name.lower(), text)


def spell_direction(text: str) -> str:
    """`lower` or `higher`; the text unchanged if it says neither."""
    words = text.lower().replace("_", " ").replace("-", " ").split()
    return _DIRECTIONS.get(" ".join(w for w in words if w not in ("is", "are", "better")), text)


def split_heading(text: str) -> Heading:
    """Takes apart `Time (ms)`, `time_ms`, `Time in seconds` or `Rate [ops/s, higher is better]`."""
    if len(text) > _LONGEST_HEADING:
        return Heading(text)
    name, unit, direction = text, "", ""
    for bracket in _BRACKETED.finditer(text):
        parts = [part.strip().removeprefix("in ") for part in re.split("[,;]", bracket[1])]
        units = [each for each in map(spell_unit, parts) if each in UNITS]
        ways = [spell_direction(part) for part in parts if "better" in part.lower()]
        ways = [way for way in ways if way in _DIRECTIONS.values()]
        unit, direction = next(iter(units), unit), next(iter(ways), direction)
        if len(units) + len(ways) == len(parts):
            name = name.replace(bracket[0], " ")
    name = " ".join(name.split())
    if not unit:
        name, unit = _split_suffix(name)
    return Heading(name, unit, direction)


def _split_suffix(name: str) -> tuple[str, str]:
    for end, start in [(0, 0), *(each.span() for each in _WORD_BREAK.finditer(name))]:
        suffix = name[start:]
        unit = spell_unit(suffix)
        # `time_min` is more often a minimum than minutes, and `run B` holds no bytes.
        if unit in UNITS and suffix.lower() not in ("min", "b", "j"):
            is_rate_of_other = name[:end].lower().endswith(("_per", " per", "/"))
            if not is_rate_of_other:
                return (name if unit in _QUANTITIES else name[:end].rstrip(" ,")), unit
    return name, ""


def metric_name(name: str) -> str:
    return "_".join(name.lower().split())
