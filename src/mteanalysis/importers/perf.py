"""Linux `perf stat`, in its text, -x and -j forms."""

import re
from bisect import bisect

from mteanalysis.importers import perf_csv, perf_json, perf_text
from mteanalysis.importers.perf_runs import Run, rows_of
from mteanalysis.importers.reading import Reading
from mteanalysis.importers.source import Source

_FORMS = {"text": perf_text, "-j": perf_json, "-x": perf_csv}
# perf says this before its counts, which look like any other run's.
_CRASH = re.compile(
    r"(\S+): (?:Segmentation fault|Aborted|Bus error|Illegal instruction|Killed"
    r"|Floating point exception|Trace/breakpoint trap)"
)


def recognises(source: Source) -> bool:
    return any(form.recognises(source) for form in _FORMS.values())


def read(source: Source) -> Reading:
    forms = [name for name, form in _FORMS.items() if form.recognises(source)]
    if not forms:
        raise source.error("holds no output of perf stat; perf writes it to stderr, or to -o FILE")
    if len(forms) > 1:
        raise source.error(f"mixes perf's {' and '.join(forms)} forms; split it")
    reading = Reading()
    runs = _FORMS[forms[0]].read_runs(source, reading)
    crashed = _crashed(source, runs)
    reading.leave_out("runs killed by a signal", len(crashed))
    runs = [run for index, run in enumerate(runs) if index not in crashed]

    counts = [count for run in runs for count in run.counts if not count.absence]
    if shares := [count.percent_counted for count in counts if count.percent_counted < 100]:
        reading.warn(
            f"multiplexed counts: {len(shares)}, which perf scaled up from as little as "
            f"{min(shares):g}% of the run; count fewer events at once, on one kind of core"
        )
    if any(count.is_of_repeats for count in counts):
        reading.warn(
            "counts under -r are read as one sample, since some versions of perf print the last "
            "run's and not the mean; repeat perf stat with --append instead"
        )
    return rows_of(runs, reading)


def _crashed(source: Source, runs: list[Run]) -> set[int]:
    ends, crashed = [run.last_line for run in runs], set()
    for number, line in enumerate(source.lines, start=1):
        if (crash := _CRASH.fullmatch(line.strip())) and (index := bisect(ends, number)) < len(
            runs
        ):
            program = runs[index].command.partition(" ")[0]
            if program in ("", crash[1]):
                crashed.add(index)
    return crashed
