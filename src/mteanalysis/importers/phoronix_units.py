"""A dataset's unit for the free text that a Phoronix test gives as its scale."""

import re

_TIMES = {
    "min": "mins?|minutes?",
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|milli-?seconds?",
    "us": "[uµμ]s|usecs?|micro-?seconds?",
    "ns": "ns|nsecs?|nano-?seconds?",
}
# A capital B is a byte; a small one may be a bit.
_SIZES = {
    "B": "(?-i:B)|bytes?",
    "kB": "k(?-i:B)|k(?:ilo)?bytes?",
    "MB": "m(?-i:B)|m(?:ega)?bytes?",
    "GB": "g(?-i:B)|g(?:iga)?bytes?",
    "KiB": "kib",
    "MiB": "mib",
    "GiB": "gib",
}
_PER = "(?: ?/ ?| per )"
_PER_SECOND = f"{_PER}(?:s|secs?|seconds?)"
# The first that fits is taken. A time per day, as in simulations, is no time.
_PATTERNS = {
    **{unit: f"(?:{names})(?:{_PER}(?:op|operation|iteration))?" for unit, names in _TIMES.items()},
    **{f"{unit}/s": f"(?:{names}){_PER_SECOND}" for unit, names in _SIZES.items()},
    **{unit: _SIZES[unit] for unit in ("B", "KiB", "MiB", "GiB")},
    "req/s": f"(?:reqs?|requests?){_PER_SECOND}",
    "tps": f"tps|transactions?{_PER_SECOND}",
    "ops/s": f"fps|iops|qps|.+{_PER_SECOND}",
    "cycles": "cycles",
    "J": "joules",
}


def unit_of(scale: str) -> str:
    fitting = (unit for unit, text in _PATTERNS.items() if re.fullmatch(text, scale, re.IGNORECASE))
    return next(fitting, "score")
