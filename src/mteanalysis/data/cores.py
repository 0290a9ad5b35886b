"""The known devices and cores, in the order that the book shows them."""

from typing import NamedTuple


class Core(NamedTuple):
    title: str
    design: str


DEVICES = {
    "pixel8": "Pixel 8",
    "pixel9": "Pixel 9",
    "ampereone": "AmpereOne",
    "apple-m5": "Apple M5",
    "pixel8pro": "Pixel 8 Pro",
    "galaxy-s22": "Galaxy S22",
    "apple-m2": "Apple M2",
    "intel-tme-mk": "Intel with TME-MK",
}

CORES = {
    ("pixel8", "little"): Core("Pixel 8 little", "Cortex-A510"),
    ("pixel8", "big"): Core("Pixel 8 big", "Cortex-A715"),
    ("pixel8", "perf"): Core("Pixel 8 perf", "Cortex-X3"),
    ("pixel9", "little"): Core("Pixel 9 little", "Cortex-A520"),
    ("pixel9", "big"): Core("Pixel 9 big", "Cortex-A720"),
    ("pixel9", "perf"): Core("Pixel 9 perf", "Cortex-X4"),
    ("ampereone", "ampere1a"): Core("AmpereOne", "Ampere-1a"),
    ("apple-m5", "perf"): Core("Apple M5", "M5 performance core"),
}

# The core of a source that does not say which one ran its workloads.
UNSTATED = "unstated"


def device_title(device: str) -> str:
    return DEVICES.get(device, device)


def core_title(device: str, core: str) -> str:
    if (device, core) in CORES:
        return CORES[device, core].title
    return device_title(device) if core == UNSTATED else f"{device_title(device)} {core}"


def core_order(device: str, core: str) -> tuple[int, str, int, str]:
    """Sort key: known devices first, and a device's cores from slowest to fastest."""
    devices, cores = [*DEVICES, device], ["little", "big", "perf", core]
    return devices.index(device), device, cores.index(core), core
