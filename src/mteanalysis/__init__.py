"""What Arm's Memory Tagging Extension costs and why.

The public interface is the names in `__all__`; docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mteanalysis.errors import MteError, MteWarning

if TYPE_CHECKING:
    from mteanalysis.api import analog_accuracy, attribution, audit, measurements, overhead

__all__ = [
    "MteError",
    "MteWarning",
    "analog_accuracy",
    "attribution",
    "audit",
    "measurements",
    "overhead",
]


def __getattr__(name: str) -> Any:
    # pandas takes most of a second to import, which `mte --help` should not wait for.
    if name in __all__:
        return getattr(import_module("mteanalysis.api"), name)
    raise AttributeError(f"module 'mteanalysis' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
