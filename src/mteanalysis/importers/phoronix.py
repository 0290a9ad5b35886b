"""The Phoronix Test Suite's composite.xml. Each system's identifier is a variant."""

import io
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from mteanalysis.data.schema import UNITS
from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import MAX_NESTING, Source
from mteanalysis.importers.units import spell_unit

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_OPENING, _CLOSING = "<PhoronixTestSuite", "</PhoronixTestSuite>"
_DIRECTIONS = {"HIB": "higher", "LIB": "lower"}
# What tells apart results that share a title and description, in the order tried.
_DISTINGUISHING = ("Scale", "Arguments", "AppVersion", "Identifier")


def recognises(source: Source) -> bool:
    return _OPENING in source.sample


def read(source: Source) -> Reading:
    reading, done = Reading(), Counter[tuple[str, str]]()
    results = _parse(source).findall("Result")
    for result, workload in zip(results, _names(results), strict=True):
        direction = _DIRECTIONS.get(_text(result, "Proportion").upper())
        # Sensor traces and pass-or-fail tests are drawn in other ways.
        if direction is None or _text(result, "DisplayFormat").upper() not in ("BAR_GRAPH", ""):
            reading.leave_out("results that are no single figure")
            continue
        unit = spell_unit(_text(result, "Scale"))
        for entry in result.findall("Data/Entry"):
            if not _text(entry, "Value"):
                reading.leave_out("failed tests")
                continue
            variant = _text(entry, "Identifier")
            # Value is the mean of RawString's runs, where there are any.
            for run in (_text(entry, "RawString") or _text(entry, "Value")).split(":"):
                done[workload, variant] += 1
                reading.add(
                    workload,
                    "result",
                    float(run or "nan"),
                    unit if unit in UNITS else "score",
                    invocation=done[workload, variant],
                    variant=variant,
                    direction=direction,
                )
    return reading


def _parse(source: Source) -> "Element":
    from defusedxml import ElementTree

    text = source.text
    if "<!ENTITY" in text:
        raise source.error("declares XML entities, which are not expanded; remove them")
    if text.count(_OPENING) > 1:
        raise source.error("holds several result files; give each as a file of its own")
    if _CLOSING not in text:
        raise source.error("truncated: its XML never closes; copy it again")
    start, depth = text.index(_OPENING), 0
    document = io.StringIO(text[start : text.rindex(_CLOSING) + len(_CLOSING)])
    try:
        events = ElementTree.iterparse(document, ("start", "end"), forbid_dtd=True)
        for event, _ in events:
            depth += 1 if event == "start" else -1
            if depth > MAX_NESTING:
                raise source.error(f"nested deeper than the limit of {MAX_NESTING} levels")
    except ElementTree.ParseError as error:
        line = text.count("\n", 0, start) + error.position[0]
        raise source.error(f"not valid XML: {str(error).partition(':')[0]}", line) from None
    root: Element = events.root
    return root


def _text(element: "Element", tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def _names(results: list["Element"]) -> list[str]:
    names = [
        " / ".join(filter(None, [_text(each, "Title"), _text(each, "Description")]))
        for each in results
    ]
    for tag in _DISTINGUISHING:
        seen = defaultdict(set)
        for name, result in zip(names, results, strict=True):
            seen[name].add(_text(result, tag))
        names = [
            f"{name} [{_text(result, tag)}]" if len(seen[name]) > 1 else name
            for name, result in zip(names, results, strict=True)
        ]
    return names
