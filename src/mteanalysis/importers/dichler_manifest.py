"""What Dichler's result files do not say of themselves."""

from collections.abc import Collection
from typing import Any

DEVICE, CORE = "pixel8", "big"

_TAG_BASELINES = {"stg": "str", "st2g": "str", "glibc": "str", "ldg": "ldr"}
_CAVEATS = (
    "One process made all of a cell's iterations, and the baseline ran first. Intervals show only "
    "the spread within a process.",
    "The MTE mode was never read back, and no fault shows that tags were checked.",
)
_EXPERIMENT_CAVEATS = {
    "pointer_chase": "The pointer chase has four nodes to a cache line, and one permutation.",
    "sequential": "The sequential data were not made by the published code, and their element "
    "size is inferred. Trust only the ratios.",
    "shared_chase": "The shared chase is two interleaved rings, timed by the slowest thread.",
    "cas": "The compare-and-swap binaries were built with different -march flags. The time is "
    "each thread's time per increment.",
    "tag_region": "Region times are streaming throughput, and write tag 0 over tag 0. LDR and STR "
    "move 4 bytes, so time_per_granule is the fair comparison.",
    "malloc": "In SYNC mode Android's allocator also records stack traces, and the malloc times "
    "include that.",
}


def manifest_of(experiments: Collection[str], variants: Collection[str]) -> dict[str, Any]:
    return {
        "title": "Dichler's MTE microbenchmarks",
        "evidence": "published",
        "source": "The result files of GitHub raphaeldichler/mte-experiments.",
        "credit": "Raphael Dichler",
        "licence": "MIT",
        "interleaved": False,
        "devices": {DEVICE: "Google Pixel 8 (Tensor G3), Cortex-A715, under Termux."},
        "baselines": {name: base for name, base in _TAG_BASELINES.items() if name in variants},
        "caveats": [
            *_CAVEATS,
            *(text for name, text in _EXPERIMENT_CAVEATS.items() if name in experiments),
        ],
    }
