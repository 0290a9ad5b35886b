"""SPEC CPU 2006 and 2017 text reports. Their second table only repeats the selected runs."""

import re
from collections.abc import Iterator

from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import Source
from mteanalysis.importers.spec import BENCHMARK, PASSED, Run, reading_of

_HEADER = re.compile(
    r"^[ \t]*Benchmarks[ \t]+(Ref\.|Copies|Threads)[ \t]+Run Time\b", re.MULTILINE | re.IGNORECASE
)
_STATUS = re.compile(r"\*|[A-Za-z]{1,2}")
_TRUNCATED = "truncated: the table of runs does not end; copy the report again"


def recognises(source: Source) -> bool:
    return bool(_HEADER.search(source.sample))


def read(source: Source) -> Reading:
    reports: list[list[Run]] = []
    start, above, first_column, tunes = 0, "", "", ""
    for number, line in enumerate(source.lines, start=1):
        words = line.split()
        if header := _HEADER.match(line):
            if start:
                raise source.error(_TRUNCATED, start)
            start, first_column, tunes = number, header[1].lower(), above.lower()
            reports.append([])
        elif start and line.strip().startswith("====="):
            start = 0
        elif start and words and BENCHMARK.fullmatch(words[0]):
            reports[-1] += _runs(source, number, first_column, tunes)
        above = line if words else above
    if start:
        raise source.error(_TRUNCATED, start)
    reading = reading_of(reports)
    reading.warn("a text report rounds its times; the run's .rsf or .csv has every digit")
    return reading


def _runs(source: Source, number: int, first_column: str, tunes: str) -> Iterator[Run]:
    """A line has base's figures and status, then peak's. Either may be absent."""
    line = source.lines[number - 1]
    name, *words = line.split()
    groups: list[list[str]] = [[]]
    for word in words:
        groups[-1].append(word)
        if _STATUS.fullmatch(word):
            groups.append([])
    if groups.pop() or len(groups) > 2:
        raise source.error(f"truncated or damaged: the run of {name} has no status", number)

    first_ends = len(line) - len(line.split(maxsplit=1)[1]) + len(words[0]) if words else 0
    peak_only = len(groups) == 1 and "peak" in tunes and first_ends > tunes.index("peak")
    for tune, (*figures, mark) in zip(["base", "peak"][peak_only:], groups, strict=False):
        status, seconds, count, size = PASSED if mark == "*" else mark.upper(), 0.0, 1.0, "ref"
        if status == PASSED:
            if len(figures) < 2:
                raise source.error(f"the run of {name} has no time; copy the report again", number)
            seconds = float(figures[1])
            count = 1 if first_column == "ref." else float(figures[0])
            # Only the reference inputs get a ratio, and the report does not say which others ran.
            size = "ref" if len(figures) > 2 and figures[2] != "--" else "not-ref"
        is_rate = first_column == "copies"
        yield Run(
            name, tune, status, seconds, number, is_rate, count, size, " ".join([*figures, mark])
        )
