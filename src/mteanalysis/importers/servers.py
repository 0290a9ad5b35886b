"""What the importers of server load generators share."""

EXPERIMENT = "servers"
ABORTED = "aborted runs"
# None of these tools groups digits, so a comma where they print a fraction is the decimal mark.
DECIMAL = r"[0-9]++[.,][0-9]++"
FIXED_RATE = "the load had a fixed rate, which throughput only repeats; compare latencies"


def number(text: str) -> float:
    return float(text.replace(",", "."))


def percentile_metric(percent: str) -> str:
    """One name for 99.9, 99.90 and 99.900."""
    return f"latency_p{number(percent):.10g}"


def all_failed(errors: int) -> str:
    """The count is in the reason, since a file with no valid run shows no warnings."""
    if errors:
        return f"runs in which all {errors} responses were errors"
    return "runs in which no request succeeded"


def truncated(cause: str) -> str:
    return f"truncated: {cause}; save the whole output, or delete the unfinished run"
